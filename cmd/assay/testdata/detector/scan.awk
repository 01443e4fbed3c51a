# Flags a shell command that is built from strings, in JavaScript, or else everything, and prints SARIF.
BEGIN { printf "{\"version\":\"2.1.0\",\"runs\":[{\"tool\":{\"driver\":{\"name\":\"scan\"}},\"results\":[" }
everything || /exec(Sync)?\((`[^`]*\$\{|"[^"]*" \+ )/ {
	printf "%s{\"ruleId\":\"built\",\"message\":{\"text\":\"built\"},\"properties\":{\"tags\":[\"CWE-78\"]},", comma
	printf "\"locations\":[{\"physicalLocation\":{\"artifactLocation\":{\"uri\":\"%s\"},\"region\":{\"startLine\":%d}}}]}", FILENAME, FNR
	comma = ","
}
END { print "]}]}" }
