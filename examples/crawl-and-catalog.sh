#!/usr/bin/env bash
# Runs Nutch's bin/crawl one round at a time, and imports the crawl after each. See docs/post-crawl.md.
set -euo pipefail

if (($# < 4)) || [[ ! $4 =~ ^(-1|[1-9][0-9]*)$ || -z ${NUTCH_HOME:-} ]]; then
    echo "usage: NUTCH_HOME=DIR ${0##*/} ID SEEDS CRAWL_DIR ROUNDS [CRAWL_OPTION...] [-- IMPORT_OPTION...]" >&2
    echo "ROUNDS is 1 or more, or -1 for no limit." >&2
    exit 2
fi
id=$1 seeds=$2 crawl=$3 rounds=$4
shift 4
crawl_command=("$NUTCH_HOME/bin/crawl")
while (($#)) && [[ $1 != -- ]]; do
    crawl_command+=("$1")
    shift
done
import_command=("${NUTCH_BRIDGE:-nutch-bridge}" import -c "$id" -d "$crawl" -s "$seeds" "${@:2}")

# A round can take hours, so check for the program before the first round.
if ! command -v "${import_command[0]}" >/dev/null; then
    echo "error: ${import_command[0]} was not found. Put it on PATH, or name it in NUTCH_BRIDGE." >&2
    exit 127
fi
log=$(mktemp)
trap 'rm -f "$log"' EXIT

result=0
for ((round = 1; rounds == -1 || round <= rounds; round++)); do
    if [[ -e .STOP ]]; then
        echo "Stopping before round $round, because $PWD/.STOP exists."
        break
    fi
    this_round=("${crawl_command[@]}")
    if ((round == 1)); then
        this_round+=(-s "$seeds")
    fi
    "${this_round[@]}" "$crawl" 1 | tee "$log" # if Nutch fails, this script exits with Nutch's code

    "${import_command[@]}" || result=$?
    if ((result != 0 && result != 3)); then # 3 means that the import left something undone
        break
    fi
    # bin/crawl exits with 0 even if no URL was due. Only its output says so.
    if grep -q "no more URLs to fetch" "$log"; then
        break
    fi
done
exit "$result"
