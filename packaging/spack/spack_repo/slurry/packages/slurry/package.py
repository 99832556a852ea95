from pathlib import Path

from spack.package import conflicts, depends_on, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Slurry(CMakePackage):
    """MPI solver for incompressible flow, particles and deformable matter."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    variant("single", default=False, description="Work in single precision, as slurry-single")
    variant("meshes", default=True, description="Read STL and OBJ meshes")

    requires("platform=linux")
    conflicts("%gcc@:11")

    depends_on("c", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("mpi@3:", type=("build", "link", "run"))
    depends_on("petsc@3.18: +mpi +double ~complex +shared")
    depends_on("hdf5@1.10: +mpi")
    depends_on("fftw@3.3: precision=double", when="~single")
    depends_on("fftw@3.3: precision=float", when="+single")
    depends_on("iconv")
    depends_on("libyaml@0.2:")
    depends_on("jansson@2.13:")
    depends_on("muparser@2.3: ~wide_char")
    depends_on("assimp@5.2:", when="+meshes")
    depends_on("qhull@2020.2:", when="+meshes")

    sanity_check_is_file = ["include/slurry.h"]

    def cmake_args(self):
        return [
            self.define("SLURRY_ARCH", ""),  # Spack's compiler wrapper gives the target's -march
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define_from_variant("SLURRY_SINGLE", "single"),
            self.define_from_variant("SLURRY_MESHES", "meshes"),
        ]
