//go:build !unix

package git

const directoryItself = 0

// lock fails here, so no shadow is marked, and that of a killed process stays in the temporary directory.
func (*shadow) lock() bool { return false }
