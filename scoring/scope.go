package scoring

import "cmp"

// An Ecosystem is a language community whose code is scored apart.
type Ecosystem string

// The ecosystems. JavaScript includes TypeScript.
const (
	Python     Ecosystem = "python"
	JavaScript Ecosystem = "javascript"
	Go         Ecosystem = "go"
	Java       Ecosystem = "java"
)

// A Family is a class of vulnerability, such as "path-traversal".
type Family string

// A CWE is the number of an entry in the Common Weakness Enumeration.
type CWE int

// A Scope is one family in one ecosystem. Every rate belongs to one scope.
type Scope struct {
	Family    Family    `json:"family"`
	Ecosystem Ecosystem `json:"ecosystem"`
}

// String returns the scope as "family/ecosystem".
func (s Scope) String() string { return string(s.Family) + "/" + string(s.Ecosystem) }

// Compare orders scopes by ecosystem, then family.
func (s Scope) Compare(other Scope) int {
	return cmp.Or(cmp.Compare(s.Ecosystem, other.Ecosystem), cmp.Compare(s.Family, other.Family))
}
