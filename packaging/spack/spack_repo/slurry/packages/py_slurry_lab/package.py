from pathlib import Path

from spack.package import depends_on, version
from spack_repo.builtin.build_systems.python import PythonPackage


class PySlurryLab(PythonPackage):
    """Studies, reports, validation and pictures for the Slurry solver."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    depends_on("py-setuptools@64:", type="build")

    depends_on("slurry ~single", type="run")
    depends_on("python@3.10:", type=("build", "run"))
    depends_on("py-h5py@3.7:", type=("build", "run"))
    depends_on("py-jinja2@3.1:", type=("build", "run"))
    depends_on("py-matplotlib@3.6:", type=("build", "run"))
    depends_on("py-numpy@1.24:", type=("build", "run"))
    depends_on("py-pyyaml@6:", type=("build", "run"))

    build_directory = "analysis"

    # The other modules need a peer's or ParaView's Python.
    import_modules = ["slurry_lab"]
