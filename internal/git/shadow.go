package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// A shadow is the empty repository through which another's objects are read. Its
// owner holds a lock on the directory, so whoever comes next can tell that the owner was killed.
type shadow struct{ *os.File }

const (
	shadowPrefix = "assay-git-"
	// lockedMarker appears in a shadow only once it is locked.
	lockedMarker = "locked"
)

// shadowSettings turn off the commit graph, which is an unverified copy of
// history, and bound the memory that each git process keeps.
const shadowSettings = `[core]
bare = true
commitGraph = false
packedGitWindowSize = 16m
packedGitLimit = 96m
deltaBaseCacheLimit = 32m
`

// lent holds the shadows that repositories are being read through. Reading writes nothing there, so one serves them all.
var lent = struct {
	sync.Mutex
	loans map[shadowKind]*loan
}{loans: map[shadowKind]*loan{}}

type shadowKind struct {
	parent string
	sha256 bool
}

type loan struct {
	*shadow
	borrowers int
}

// borrowShadow returns a shadow for reading, which the last borrower to give it back removes.
func borrowShadow(sha256 bool) (_ *shadow, giveBack func() error, _ error) {
	kind := shadowKind{os.TempDir(), sha256}
	lent.Lock()
	defer lent.Unlock()
	l := lent.loans[kind]
	if l == nil {
		s, err := makeShadow(sha256)
		if err != nil {
			return nil, nil, err
		}
		l = &loan{shadow: s}
		lent.loans[kind] = l
	}
	l.borrowers++
	return l.shadow, sync.OnceValue(func() error {
		lent.Lock()
		defer lent.Unlock()
		if l.borrowers--; l.borrowers > 0 {
			return nil
		}
		delete(lent.loans, kind)
		return l.remove()
	}), nil
}

func makeShadow(sha256 bool) (*shadow, error) {
	// Git runs in another directory.
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	return makeShadowIn(parent, sha256)
}

func makeShadowIn(parent string, sha256 bool) (*shadow, error) {
	if _, done := swept.LoadOrStore(parent, true); !done {
		removeAbandoned(parent)
	}
	dir, err := os.MkdirTemp(parent, shadowPrefix)
	if err != nil {
		return nil, err
	}
	config := shadowSettings
	if sha256 {
		config += "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	s := &shadow{}
	if s.File, err = os.Open(dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if s.lock() {
		err = os.WriteFile(filepath.Join(dir, lockedMarker), nil, 0o600)
	}
	err = errors.Join(err,
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600),
	)
	if err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s *shadow) remove() error {
	_ = s.Close() // Windows removes no directory that is open.
	return os.RemoveAll(s.Name())
}

// swept holds the directories that this process has cleared. A run opens thousands of repositories, and /tmp may be crowded.
var swept sync.Map

// removeAbandoned removes the shadows whose owners are dead. What it cannot remove is left for the next process.
func removeAbandoned(parent string) {
	markers, _ := fs.Glob(os.DirFS(parent), shadowPrefix+"*/"+lockedMarker)
	for _, marker := range markers {
		dir, err := os.OpenFile(filepath.Join(parent, filepath.Dir(marker)), os.O_RDONLY|directoryItself, 0)
		if err != nil {
			continue
		}
		if s := (&shadow{dir}); s.lock() {
			_ = s.remove()
		} else {
			_ = s.Close()
		}
	}
}
