"""Names and text as LaTeX. The names use only what Matplotlib's mathtext knows too."""

import re
from collections.abc import Iterable, Sequence

GREEK = ("pi", "rho", "eta", "omega", "phi", "psi", "gamma", "Upsilon", "Delta", "Lambda", "Sigma", "Xi", "Omega")
_HADRON = re.compile(r"(J/psi|[A-Za-z]+?)(bar)?(?:_([a-z]+))?(\*?)('*)(\(\d[SPDFG]\))?")
_SPECIAL = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"},
}


def text(plain: str) -> str:
    """A character that pdfLaTeX's default fonts lack is written as its code point."""

    def escaped(character: str) -> str:
        known = " " <= character <= "~" or ("À" <= character <= "ÿ" and character not in "ÐðÞþ")
        return _SPECIAL.get(character, character if known else f"{{[}}U+{ord(character):04X}{{]}}")

    return "".join(map(escaped, plain))


def quarks(name: str) -> str:
    return re.sub(r"(\w)~", r"\\bar{\1}", name)


def hadron(name: str) -> str:
    if not (match := _HADRON.fullmatch(name)):  # A bound tetraquark, or a meson of an added flavour.
        return quarks(name).replace(" ", "")
    stem, bar, subscript, star, primes, level = (part or "" for part in match.groups())
    stem = r"J/\psi" if stem == "J/psi" else rf"\{stem}" if stem in GREEK else stem
    marks = star + r"\prime" * len(primes)
    return (
        (rf"\bar{{{stem}}}" if bar else f"{{{stem}}}")
        + f"_{{{subscript}}}" * bool(subscript)
        + f"^{{{marks}}}" * bool(marks)
        + level
    )


def hadrons(names: Iterable[str]) -> str:
    return "$" + r"\,".join(map(hadron, names)) + "$"


def document(caption: str, columns: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """One table that may run over pages, as a whole document."""
    lines = [
        r"\documentclass{article}",
        r"\usepackage[a4paper,landscape,margin=15mm]{geometry}",
        r"\usepackage{longtable}",
        r"\renewcommand{\arraystretch}{1.2}",
        r"\begin{document}",
        r"\small",
        rf"\begin{{longtable}}{{{columns}}}",
        rf"\caption*{{{caption}}} \\",
        r"\hline",
        " & ".join(headings) + r" \\ \hline",
        r"\endhead",
        r"\hline",
        r"\endfoot",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\end{longtable}",
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
