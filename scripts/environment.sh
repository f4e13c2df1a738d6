# Sourced by the other scripts. `prepare FILE` makes .venv, installs FILE into it, and puts it on PATH.
cd "$(dirname "$0")/.." || exit

prepare() {
    if [ ! -x .venv/bin/python ]; then
        "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
            { echo "harvester needs Python 3.11 or later; name one with PYTHON=…" >&2; exit 1; }
        "${PYTHON:-python3}" -m venv .venv
    fi
    PATH="$PWD/.venv/bin:$PATH"
    if ! cat requirements*.txt | cmp -s - ".venv/$1"; then
        echo "Installing $1 into .venv" >&2
        python -m pip install --quiet --requirement "$1"
        cat requirements*.txt >".venv/$1"
    fi
}
