import os

# Ray starts only where a test starts it, and reports to nobody.
os.environ |= {"RAY_ENABLE_AUTO_CONNECT": "0", "RAY_USAGE_STATS_ENABLED": "0"}
