"""`scatter` by the S matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import dawsn

import multiquark as mq
from multiquark.problem import Problem
from multiquark.requests.channel_names import read_channel
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import HBAR_C


@pytest.fixture(scope="module")
def inelastic():
    return mq.scatter("ccq~q~", 0, 1, channel="d* d*", window=(3900, 4200), source_radius=1.2, basis_size=0.6)


def test_an_upper_channel_loses_flux_as_the_optical_theorem_says(inelastic):
    first, last = (np.array(inelastic.s_matrix[place]) @ [1, 1j] for place in (0, -1))
    shift = inelastic.phase_shifts[-1]
    assert (inelastic.channel, inelastic.channels, first.shape, last.shape) == (
        "D* D*",
        ["D D*", "D* D*"],
        (1, 1),
        (2, 2),
    )
    assert_allclose(last.conj().T @ last, np.eye(2), atol=1e-4)
    assert last[1, 1] == pytest.approx(shift.inelasticity * np.exp(2j * np.radians(shift.degrees)))
    total_fm2 = (
        2 * 2 * np.pi * (1 - last[1, 1].real) * (1000 * HBAR_C / shift.momentum_mev) ** 2
    )  # The mesons are identical.
    assert sum(shift.cross_sections_mb.values()) == pytest.approx(10 * total_fm2)
    assert inelastic.scattering_length_imaginary_fm < -3 * inelastic.scattering_length_imaginary_error_fm
    assert (len(inelastic.plot().axes), "total σ" in str(inelastic)) == (5, True)


def test_a_large_source_gives_the_correlation_of_lednicky_and_lyuboshits():
    """At isospin 1, the spins 0 and 2 of D* D* are symmetric in space and the spin 1 is not: (1 + 5 − 3)/9 in all."""
    result, radius = mq.scatter("ccq~q~", 1, 2, source_radius=6, basis_size=0.5), 6 / (1000 * HBAR_C)
    momenta, phases = np.transpose([(s.momentum_mev, np.radians(s.degrees)) for s in result.phase_shifts])
    amplitude, z = np.exp(1j * phases) * np.sin(phases) / (momenta * radius), 2 * momenta * radius
    force = (
        np.abs(amplitude) ** 2
        + 4 * amplitude.real * dawsn(z) / (np.pi**0.5 * z)
        + 2 * amplitude.imag * np.expm1(-(z**2)) / z
    )
    assert_allclose(result.correlation.values, 1 + np.exp(-(z**2)) / 3 + 5 / 9 * force, atol=1e-3)
    assert_allclose(result.correlation.in_this_spin, 1 + np.exp(-(z**2)) + force, atol=1e-3)


@pytest.mark.parametrize(
    "typed",
    ["Dbar* Sigma_c", "sigma_c dbar*", "D*bar Sigmac", "D~* Σc", "D̄* Σ_c", r"$\bar{D}^* \Sigma_c$", "Dbarstar+Sigma_c"],
)
def test_a_channel_is_read_in_any_spelling(al1, typed):
    splits = Problem(parse_sector("cqqqc~", "1/2", "3/2"), al1).thresholds
    assert splits[read_channel(typed, [split.hadrons for split in splits])[0]].name == "Dbar* Sigma_c"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channel": "D Ds"}, r"no channel 'D Ds'.*choose D D\*"),
        ({"channel": 3}, "name its two hadrons"),
        ({"window": (3000, 3800)}, "end it between 3879 and 4179 MeV"),
        ({"window": (3900, 4300)}, "end it between 3879 and 4179 MeV"),
        ({"source_radius": 1, "method": "gaussian"}, "no meaning for a trap"),
        ({"source_radius": 0}, "0.3 to 10 fm"),
    ],
)
def test_what_cannot_be_scattered_is_refused_with_the_remedy(options, message):
    with pytest.raises(mq.InputError, match=message):
        mq.scatter("ccq~q~", 0, 1, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    "system", [("ccq~q~", 0, 1), ("bsq~q~", 0, 0), ("ccq~q~", 1, 2), ("cqqqc~", "1/2", "5/2")], ids=str
)
def test_the_trap_gives_the_same_scattering_length(system):
    own, trapped = mq.scatter(*system), mq.scatter(*system, method="gaussian")
    errors = own.scattering_length_error_fm, trapped.scattering_length_error_fm
    print(system, own.scattering_length_fm, trapped.scattering_length_fm, errors)
    assert own.scattering_length_fm == pytest.approx(trapped.scattering_length_fm, abs=2 * np.hypot(*errors))
    assert (own.scattering_length_imaginary_fm, own.unitarity_error < 1e-4) == (0, True)


@pytest.mark.slow
def test_an_open_channel_of_three_mesons_is_named():
    result = mq.scatter("cccq~q~q~", "3/2", 3, channel="Omega_ccc Deltabar", basis_size=0.5)
    assert any("D* D* D* opens at" in note for note in result.notes)
