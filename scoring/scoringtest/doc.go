// Package scoringtest puts a floor under a detector's quality in "go test".
//
//	func TestDetector(t *testing.T) {
//		scoringtest.Run(t, scoringtest.Dir("testdata"), detect, scoringtest.MinRecall(0.9))
//	}
//
// Package goanalysis makes a [Detector] of a Go analyzer.
//
// # Labels
//
// Fixtures carry their labels in comments:
//
//	# want: sql-injection
//	db.execute("SELECT * FROM t WHERE id = " + key)
//	db.execute("SELECT * FROM t WHERE id = ?", [key])  # ok: sql-injection
//
// A label on a line of its own is about the next line of code, and one after
// code is about that line. A finding answers it if one of its locations starts there.
//
//	want: FAMILY       must be flagged, by any rule of the family
//	ruleid: RULE       must be flagged by this rule
//	ok: NAME           must not be flagged by this family or rule
//	todowant: FAMILY   should be flagged, and is known to be missed
//	todoruleid: RULE   the same, for a rule
//	todook: NAME       should not be flagged, and is known to be
//
// A label may list several names with commas between them. A finding of a
// labelled name on a line with no label is spurious, unless the suite is
// [Suite.LabelledOnly]. Known faults count in the rates, but do not by themselves
// fail a test. A remark such as "ok: the caller checked it" is no label.
//
// A directory of Semgrep's rules and tests can be used as it is. The rules in
// NAME.yaml answer only for the fixtures of that NAME, NAME.fixed.py is left
// out, and labels that only Semgrep's paid engines meet are known faults.
//
// The detector sees a copy of the fixtures with every label taken out and every
// line in its place, so it cannot pass by reading the answers.
package scoringtest
