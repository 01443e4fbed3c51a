// Package reliability holds only tests. They kill a store's writers, race them
// and damage its files, all through the public interface.
//
// By default they run a quick, seeded subset. For the whole of it:
//
//	go test ./store/internal/reliability -v -timeout 30m -kills 1000 -every-byte
package reliability
