"""Prints the speed tables of the manual: `python -m benchmarks [NAME ...]`."""

import os
import subprocess
import sys

GROUPS = ("all", "file", "closed", "maximal", "rules", "top", "classics")
TABLES = {
    "messaging": ["messaging"],
    "startup": ["startup"],
    "acl": ["acl.codecs_speed"],
    "fipa-http": ["interop.http_speed"],
    "xmpp": ["xmpp"],
    "dashboard": ["dashboard"],
    "itemsets": [f"mining.itemsets DATA/mining {group}" for group in GROUPS],
    "patterns": ["mining.patterns DATA/mining"],
    "mining-interfaces": ["mining.interfaces DATA/mining readers warm processes"],
    "goodnews": ["goodnews.speed DATA/news"],
    "imatch": [f"imatch.speed {name}" for name in ("rank", "stable", "total", "preferences")],
    "tourist": ["tourist.speed"],
}

data = os.environ.get("ADSUM_TEST_DATA", "")
if unknown := set(sys.argv[1:]) - TABLES.keys():
    sys.exit(f"unknown: {', '.join(unknown)}; choose from {', '.join(TABLES)}")
for name in sys.argv[1:] or TABLES:
    print(f"\n## {name}\n", flush=True)
    if "DATA" in TABLES[name][0] and not data:
        print("Skipped: set ADSUM_TEST_DATA to the folder of public data.")
    elif name == "fipa-http" and not os.environ.get("JADE_JAR"):
        print("Skipped: set JADE_JAR.")
    else:
        for module, *words in map(str.split, TABLES[name]):
            arguments = [word.replace("DATA", data) for word in words]
            subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments], check=True)
            print()
