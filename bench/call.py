"""Times one call of the Python package: `call.py FUNCTION TABLE TABLE OPTIONS_AS_JSON`."""

import json
import sys
import time

import lakediff

if __name__ == "__main__":
    function, *tables, options = sys.argv[1:]
    start = time.perf_counter()
    result = getattr(lakediff, function)(*tables, **json.loads(options))
    print(json.dumps({"seconds": time.perf_counter() - start, "report": result.to_dict()}))
