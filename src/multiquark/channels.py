"""The channel basis of a wave function, for users' own operators."""

from multiquark.symmetry.channels import Channels
from multiquark.symmetry.space import Matrix

__all__ = ["Channels", "Matrix"]
