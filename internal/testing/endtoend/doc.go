// Package endtoend tests the built assay command as a user runs it: as a process
// that can be killed, on a terminal, from a fresh install, and in shards on S3.
package endtoend
