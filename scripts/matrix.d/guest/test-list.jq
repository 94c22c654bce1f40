# Turns `ctest --show-only=json-v1` into calls of run-tests' `run`.

def honoured: "ENVIRONMENT", "SKIP_RETURN_CODE", "WORKING_DIRECTORY";
def moot: "COST", "LABELS", "PROCESSORS", "RESOURCE_LOCK", "RUN_SERIAL", "TIMEOUT";

if .tests == [] then error("the build has no tests for this guest") else .tests[] end
| (.properties | from_entries) as $set
| (($set | keys) - [honoured, moot]) as $unknown
| if $unknown != [] then error("\(.name): guests cannot honour \($unknown)") else . end
| if .command == null then error("\(.name): its program is missing") else . end
| ["run", .name, $set.SKIP_RETURN_CODE // "none", $set.WORKING_DIRECTORY]
  + ($set.ENVIRONMENT // []) + ["--"]
  + (.command | .[0] |= sub("^/usr/bin/"; ""))
| @sh
