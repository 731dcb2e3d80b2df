from multiquark.symmetry.quarks import Cluster as Cluster
