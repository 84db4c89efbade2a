#!/bin/sh
# Installs the conda-forge packages that the file $1 lists into the folder $2.
set -eu

if ! command -v "${CONDA:-}" >/dev/null; then
    echo "smew needs a conda-forge client: install micromamba (see mamba.readthedocs.io), or set CONDA to one." >&2
    exit 1
fi
echo "Fetching the packages in $1"
rm -rf "$2"
"$CONDA" create --quiet --yes --prefix "$2" --override-channels --channel conda-forge --file "$1"
