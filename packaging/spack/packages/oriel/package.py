"""Spack recipe: `spack repo add packaging/spack && spack dev-build oriel@main`, in a clone.

The repository has the layout of package API v1, which both Spack 0.23 and Spack 1 read.
"""

import os
from typing import TYPE_CHECKING

from spack.package import Package, depends_on, license, variant, version, which

# Spack 0.23 does not export all of these. Annotations that name them are quoted, since Spack 1
# puts a line of its own first, which rules out an import from __future__.
if TYPE_CHECKING:
    from spack.package import EnvironmentModifications, Prefix, Spec


class Oriel(Package):
    """See and steer a parallel computation while it runs."""

    homepage = "https://github.com/oriel-hpc/oriel"
    git = "https://github.com/oriel-hpc/oriel.git"

    license("MIT")

    version("main", branch="main")

    variant("mpi", default=True, description="Run ranks over MPI")
    variant("ffmpeg", default=False, description="Write MP4 movies")
    variant("hdf5", default=False, description="Read HDF5 files, and the formats built on them")
    variant("netcdf", default=False, description="Read NetCDF, WRF and Exodus II files")
    variant("adios2", default=False, description="Read ADIOS2's BP files")
    variant("otf2", default=False, description="Read and write OTF2 traces")

    depends_on("c", type="build")
    depends_on("gmake", type="build")
    depends_on("go@1.26:", type="build")
    depends_on("mpi", when="+mpi")
    depends_on("ffmpeg+libx264", when="+ffmpeg", type="run")
    depends_on("hdf5@1.10:+shared", when="+hdf5", type="run")
    depends_on("netcdf-c+shared", when="+netcdf", type="run")
    depends_on("adios2@2.10:+shared", when="+adios2", type="run")
    depends_on("otf2", when="+otf2", type="run")

    def setup_build_environment(self, env: "EnvironmentModifications") -> None:
        # As Spack's Go builder does: use Spack's Go, and keep modules in the stage, where Spack can remove them.
        env.set("GOTOOLCHAIN", "local")
        env.set("GOPATH", os.path.join(self.stage.path, "go"))
        env.set("GOFLAGS", "-modcacherw")
        # Go's cache cannot see a change of the compiler behind Spack's wrapper.
        env.set("GOCACHE", os.path.join(self.stage.path, "go-cache"))

    def install(self, spec: "Spec", prefix: "Prefix") -> None:
        mpi = ["MPI=auto", f"MPICC={spec['mpi'].mpicc}"] if spec.satisfies("+mpi") else ["MPI=none"]
        # A clone may hold objects from another compiler, so all is made afresh.
        which("make", required=True)("--always-make", "install", f"PREFIX={prefix}", *mpi)

    def setup_run_environment(self, env: "EnvironmentModifications") -> None:
        env.prepend_path("PYTHONPATH", self.prefix.share.oriel.python)
        env.prepend_path("CATALYST_IMPLEMENTATION_PATHS", self.prefix.lib.catalyst)
        # oriel loads these libraries when it needs them, so no rpath leads there.
        if self.spec.satisfies("+hdf5"):
            env.set("ORIEL_HDF5_LIBRARY", self.spec["hdf5"].libs[0])
        if self.spec.satisfies("+netcdf"):
            env.set("NETCDF_C_ROOT", self.spec["netcdf-c"].prefix)
        if self.spec.satisfies("+adios2"):
            env.set("ADIOS2_ROOT", self.spec["adios2"].prefix)
        if self.spec.satisfies("+otf2"):
            env.set("ORIEL_OTF2_LIBRARY", self.spec["otf2"].libs[0])
