# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds. Leaves the shell at the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
deps=$(realpath -m .deps)

# Open MPI refuses to start as root, the usual user in a container, without these.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

die() {
    printf '%s\n' "$@" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

# Puts what earlier calls took from conda-forge on the paths.
use_conda_folders() {
    if [[ -d $deps/libraries/conda-meta ]]; then
        export PATH=$deps/libraries/bin:$PATH
        export CMAKE_PREFIX_PATH=$deps/libraries${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
    fi
    # These come last, because they bring compilers and MPI libraries of their own.
    export PATH=$PATH:$deps/python/bin:$deps/linters/bin:$deps/paraview/bin
}
use_conda_folders

# want DEBIAN_PACKAGES CONDA_PACKAGES PROBE...: notes the packages for install_wanted, unless the probe succeeds.
wanted_debian=() wanted_conda=()
want() {
    local names
    "${@:3}" &>/dev/null && return
    read -ra names <<<"$1" && wanted_debian+=("${names[@]}")
    read -ra names <<<"$2" && wanted_conda+=("${names[@]}")
}

# install_wanted FOLDER: by apt where there is root, and otherwise from conda-forge into .deps/FOLDER.
install_wanted() {
    ((${#wanted_debian[@]})) || return 0
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=300) conda action=create
    ((EUID == 0)) || apt=(sudo -n "${apt[@]}")
    if "${apt[@]}" --version &>/dev/null; then
        echo "Installing with apt: ${wanted_debian[*]}"
        "${apt[@]}" update
        "${apt[@]}" install --no-install-recommends "${wanted_debian[@]}"
    elif conda=$(type -P micromamba || type -P mamba || type -P conda); then
        [[ $deps != *' '* ]] || die "Packages from conda-forge do not work in a path with a space, such as $deps." \
            "Move the checkout, or make .deps a symbolic link to a folder without one."
        mapfile -t wanted_conda < <(printf '%s\n' "${wanted_conda[@]}" | sort -u)
        echo "Installing from conda-forge into $deps/$1: ${wanted_conda[*]}"
        [[ ! -d $deps/$1/conda-meta ]] || action=install
        "$conda" "$action" --yes --prefix "$deps/$1" --override-channels -c conda-forge "${wanted_conda[@]}"
        use_conda_folders
    else
        die "Packages are missing, and there is neither root with apt, nor micromamba, mamba or conda on the path." \
            "Load them as modules, put one of those programs on the path, or on Debian and Ubuntu run:" \
            "    sudo apt-get install ${wanted_debian[*]}"
    fi
    wanted_debian=() wanted_conda=()
    hash -r
}

# Asks pkg-config, in the places where cmake/dependencies.cmake looks.
has_library() {
    local prefixes prefix path=${PKG_CONFIG_PATH:-}
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}:${PETSC_DIR:-}:${PETSC_DIR:-}/${PETSC_ARCH:-}"
    for prefix in "${prefixes[@]}"; do
        path+=:$prefix/lib/pkgconfig:$prefix/lib64/pkgconfig
    done
    PKG_CONFIG_PATH=$path pkg-config --exists "$@"
}

has_compiler() {
    has make && "${CC:-cc}" -E - <<<$'#include <stdio.h>\n#if !__clang__ && __GNUC__ < 12\n#error\n#endif'
}

# install_libraries [CMAKE_OPTION...]
install_libraries() {
    want build-essential '' has_compiler
    want 'libopenmpi-dev openmpi-bin' '' has mpicc
    want libpetsc-real-dev '' has_library 'PETSc >= 3.18'
    want libhdf5-openmpi-dev '' has h5pcc
    # Those four must agree with each other, so conda-forge supplies all or none. Its compiler does not see the system's
    # libraries, so the small ones come along.
    ((${#wanted_debian[@]} == 0)) || wanted_conda=(c-compiler binutils make pkg-config openmpi 'petsc=*=real*'
        'hdf5=*=mpi_openmpi*' fftw yaml jansson muparser cmocka)

    want cmake cmake has cmake
    want pkg-config pkg-config has pkg-config
    want libfftw3-dev fftw has_library fftw3 fftw3f
    want libyaml-dev yaml has_library yaml-0.1
    want libjansson-dev jansson has_library 'jansson >= 2.13'
    want libmuparser-dev muparser has_library 'muparser >= 2.3'
    [[ $* != *SLURRY_TESTS=ON* ]] || want libcmocka-dev cmocka has_library cmocka
    install_wanted libraries
}

# Only meshes need them, so a failure to install them ends no more than the subshell.
install_mesh_libraries() {
    (
        want libassimp-dev assimp has_library 'assimp >= 5.2'
        want libqhull-dev qhull has_library 'qhull_r >= 8'
        install_wanted libraries
    ) || true
    use_conda_folders
    has_library 'assimp >= 5.2' || echo "Building without Assimp: STL and OBJ meshes will be refused." >&2
    has_library 'qhull_r >= 8' || echo "Building without Qhull: meshes will be refused as rigid bodies." >&2
}

# configure FOLDER [CMAKE_OPTION...]: CMake judges whether the libraries at hand will do. Only if not is any installed.
configure() {
    if cmake -B "$@" &>/dev/null; then
        has_library 'assimp >= 5.2' && has_library 'qhull_r >= 8' && return
    else
        install_libraries "${@:2}"
        rm -rf "$1/CMakeCache.txt" "$1"/CMakeFiles/[0-9]* # they remember what the failed attempt found
    fi
    install_mesh_libraries
    cmake -B "$@"
}

# build FOLDER TARGET [CMAKE_OPTION...]
build() {
    configure "$1" "${@:3}"
    cmake --build "$1" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" -- --no-print-directory
    # So that one folder on the path is enough, also with the MPI from conda-forge.
    [[ ! -x $deps/libraries/bin/mpiexec ]] || ln -sf "$deps"/libraries/bin/{mpiexec,mpirun} "$1/bin/"
}

# Gives .deps/venv slurry-lab, running from the checkout.
install_lab() {
    cmp -s analysis/pyproject.toml "$deps/venv/pyproject.toml" && return
    local usable='import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 10))' python
    want python3-venv python=3.12 python3 -c "$usable"
    install_wanted python
    for python in python3 /usr/bin/python3 "$deps/python/bin/python3"; do
        "$python" -c "$usable" &>/dev/null && break
    done
    "$python" -m venv --clear "$deps/venv"
    "$deps/venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable ./analysis
    cp analysis/pyproject.toml "$deps/venv/"
}

# link_lab FOLDER: puts slurry-lab beside the folder's program, which it then uses.
link_lab() {
    install_lab
    ln -sf "$deps/venv/bin/slurry-lab" "$1/bin/slurry-lab"
}

# Adds the packages in scripts/requirements.txt.
install_python_packages() {
    install_lab
    cmp -s scripts/requirements.txt "$deps/venv/requirements.txt" && return
    "$deps/venv/bin/python" -m pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
    cp scripts/requirements.txt "$deps/venv/"
}

# What scripts/private-slurm needs. It also needs root, and without that its tests skip.
install_slurm() {
    ((EUID == 0)) && has apt-get || return 0
    local daemon new_daemons=()
    for daemon in munge slurmctld slurmd; do
        [[ -e /etc/init.d/$daemon ]] || new_daemons+=("$daemon")
    done
    want 'munge slurmctld slurmd slurm-client iproute2 procps' '' scripts/private-slurm installed
    ((${#wanted_debian[@]})) || return 0
    install_wanted slurm
    # Debian starts what it installs, now and at each boot. The tests start their own.
    for daemon in "${new_daemons[@]}"; do
        invoke-rc.d --quiet "$daemon" stop || true # refused where services may not start either
        update-rc.d "$daemon" disable
    done
}

# run_c_tests FOLDER
run_c_tests() {
    ctest --test-dir "$1" --output-on-failure --no-tests=error --parallel "$(nproc)"
}

# run_program_tests FOLDER... [PYTEST_OPTION...]
run_program_tests() {
    want 'paraview python3-paraview xvfb xauth' paraview has "${PVPYTHON:-pvpython}"
    want strace strace has strace
    install_wanted paraview
    install_python_packages
    "$deps/venv/bin/python" -m pytest "$@"
}
