# Reports, as SARIF, each line of the named files that builds a query with an f-string.
#
# A test steers it through files in the directory $CONTROL:
#   calls   gains a line for each case that it starts
#   limit   holds how many cases it may finish; the next one waits until the file is gone
#   paused  appears once it waits
#   broken  makes it fail
set -eu
if [ -e "${CONTROL:-/nonexistent}/broken" ]; then
	echo "this machine is broken" >&2
	exit 3
fi
# Assay's probe, which is no case, has only main.py.
if [ -n "${CONTROL:-}" ] && [ "$*" != ./main.py ]; then
	echo "$*" >>"$CONTROL/calls"
	if [ -e "$CONTROL/limit" ] && [ "$(wc -l <"$CONTROL/calls")" -gt "$(cat "$CONTROL/limit")" ]; then
		: >"$CONTROL/paused"
		while [ -e "$CONTROL/limit" ]; do sleep 0.1; done
	fi
fi
exec awk '
BEGIN {
	printf "{\"version\": \"2.1.0\", \"runs\": [{\"tool\": {\"driver\": {\"name\": \"detector\", \"rules\": "
	printf "[{\"id\": \"query\", \"properties\": {\"tags\": [\"external/cwe/cwe-89\"]}}]}}, \"results\": ["
}
/execute\(f"/ {
	printf "%s{\"ruleId\": \"query\", \"message\": {\"text\": \"built query\"}, \"locations\": [{\"physicalLocation\": ", comma
	printf "{\"artifactLocation\": {\"uri\": \"%s\"}, \"region\": {\"startLine\": %d}}}]}", FILENAME, FNR
	comma = ","
}
END { print "]}]}" }' "$@"
