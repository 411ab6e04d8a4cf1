#!/usr/bin/env bash
# Regenerate results/reference/ from speechocean762, which is downloaded unless a copy is named.
#
#   uv run scripts/reference.sh [FOLDER_OF_A_LOCAL_COPY]
set -euo pipefail
cd "$(dirname "$0")/.."

for study in tran-pham wu-li-wu best open-set; do
    snakemake --cores all --configfile "config/$study.yaml" ${1:+--config "corpus={path: '$1'}"}
    published="results/reference/$study"
    rm -rf "$published"
    mkdir -p "$published"
    cp -r "results/$study"/{figures,tables,provenance.json} "$published"
    rm -f "$published"/tables/{decisions,scores}.csv # One row an utterance: too large to keep.
done
