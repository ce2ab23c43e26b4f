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

imports=0 failures=0 last=0 result=0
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

    # Search must not go stale while the catalog is down. The next import that works catches up.
    last=0
    "${import_command[@]}" || last=$?
    imports=$((imports + 1))
    case $last in
        0) ;;
        3) result=3 ;; # it left something undone
        130) exit 130 ;; # someone interrupted it
        *) failures=$((failures + 1)) result=3 ;;
    esac
    # bin/crawl exits with 0 even if no URL was due. Only its output says so.
    if grep -q "no more URLs to fetch" "$log"; then
        break
    fi
done
if ((last != 0 && last != 3)); then
    echo "error: $failures of $imports imports of $id failed, the last one too. The catalog is behind." >&2
    exit "$last"
elif ((failures)); then
    echo "warning: $failures of $imports imports of $id failed. A later one has caught up." >&2
fi
exit "$result"
