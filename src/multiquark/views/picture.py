"""A figure made without pyplot, so that the user's own figures and backend are left alone."""

import io

from matplotlib.figure import Figure


class Picture(Figure):
    """A Matplotlib figure that a notebook shows."""

    def png(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=130)
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png()
