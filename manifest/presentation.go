package manifest

// A Presentation is how a case's change is shown to a detector. The head tree is the same in both.
type Presentation string

// The presentations.
const (
	// Fresh shows the functions and statements that a commit changed as newly written, whatever the case's role.
	Fresh Presentation = "fresh"
	// Undone shows a vulnerable case as its fix being reverted, and any other as its commit.
	Undone Presentation = "undone"
)
