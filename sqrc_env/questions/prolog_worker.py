"""Runs in a process of its own, since SWI-Prolog takes over signals and cannot be restarted.

It reads program.pl in the working folder, and prints its findings as JSON.
"""

import json
import sys

NO_PROLOG = 3


def main() -> int:
    try:
        from pyswip import Prolog
    except Exception:
        return NO_PROLOG
    Prolog.consult("program.pl")
    (loaded,) = Prolog.query("aggregate_all(count, question(_, _, _, _), Count)")
    mismatches = [
        (row["Number"], ["".join(map(chr, codes)) for codes in row["Derived"]])
        for row in Prolog.query("mismatch(Number, Derived)")
    ]
    json.dump({"loaded": loaded["Count"], "mismatches": mismatches}, sys.stdout)
    return 0


if __name__ == "__main__":
    sys.exit(main())
