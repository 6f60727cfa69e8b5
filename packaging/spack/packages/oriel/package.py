"""Spack recipe: `spack repo add packaging/spack && spack dev-build oriel@main`, in a clone."""

from spack.package import Package, Prefix, Spec, depends_on, variant, version, which


class Oriel(Package):
    """See and steer a parallel computation while it runs."""

    homepage = "https://github.com/oriel-hpc/oriel"
    git = "https://github.com/oriel-hpc/oriel.git"

    version("main", branch="main")

    variant("mpi", default=True, description="Run ranks over MPI")
    variant("ffmpeg", default=False, description="Write MP4 movies")
    variant("otf2", default=False, description="Read and write OTF2 traces")

    depends_on("c", type="build")
    depends_on("gmake", type="build")
    depends_on("go@1.26:", type="build")
    depends_on("mpi", when="+mpi")
    depends_on("ffmpeg+libx264", when="+ffmpeg", type="run")
    depends_on("otf2", when="+otf2")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        mpi = f"MPICC={spec['mpi'].mpicc}" if spec.satisfies("+mpi") else "MPI=none"
        which("make", required=True)("install", f"PREFIX={prefix}", mpi)
