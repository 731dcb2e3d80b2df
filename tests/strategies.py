"""Random systems, for property-based tests."""

from hypothesis import strategies as st

from multiquark.symmetry.quarks import FLAVOURS, Quark, canonical, isospins, spins
from multiquark.symmetry.sector import Sector

SHAPES = [(1, 1), (3, 0), (0, 3), (2, 2), (4, 1), (1, 4), (3, 3), (6, 0)]


@st.composite
def systems(draw, sizes=range(2, 7), max_permutations=48):
    quarks, antiquarks = draw(st.sampled_from([shape for shape in SHAPES if sum(shape) in sizes]))
    content = st.tuples(
        *(st.builds(Quark, st.sampled_from(FLAVOURS), st.just(k >= quarks)) for k in range(quarks + antiquarks))
    )
    content = draw(content.map(canonical).filter(lambda c: Sector(c, 0, 0).permutations <= max_permutations))
    return Sector(content, draw(st.sampled_from(isospins(content))), draw(st.sampled_from(spins(content))))
