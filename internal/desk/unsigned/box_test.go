package unsigned_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/assaybench/assay/internal/desk/unsigned"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAHeldOutBoxOpensOnlyWithItsIdentity(t *testing.T) {
	for _, own := range []age.Identity{must(age.GenerateX25519Identity()), must(age.GenerateHybridIdentity())} {
		root, other := t.TempDir(), must(age.GenerateX25519Identity())
		box := must(unsigned.Open(root, "subject", []age.Identity{own}))
		if err := box.Put(box.Slot("fix"), "answers"); err != nil {
			t.Fatal(err)
		}
		for _, path := range must(filepath.Glob(filepath.Join(root, "*", "*"))) {
			if content := must(os.ReadFile(path)); bytes.Contains(content, box.Key()) || bytes.Contains(content, []byte("answers")) {
				t.Errorf("%s is in the clear", path)
			}
		}
		if _, err := unsigned.Open(root, "subject", []age.Identity{other}); err == nil {
			t.Error("another identity opened the box")
		}
		again := must(unsigned.Open(root, "subject", []age.Identity{other, own}))
		if item := must(again.Get(again.Slot("fix"))); item != "answers" {
			t.Errorf("the box gave back %q", item)
		}
	}
}

func TestAnItemThatIsNotWhatWasPutIsAnError(t *testing.T) {
	root := t.TempDir()
	box := must(unsigned.Open(root, "subject", nil))
	slot := box.Slot("fix")
	if err := box.Put(slot, "answers"); err != nil {
		t.Fatal(err)
	}
	path := must(filepath.Glob(filepath.Join(root, "*", string(slot))))[0]
	sealed := must(os.ReadFile(path))
	if box.PutSealed(box.Slot("another"), sealed) == nil || box.PutSealed(slot, []byte("plain")) == nil || box.Put("key", "") == nil {
		t.Error("the box took what was not sealed for a slot of its own")
	}
	if err := os.WriteFile(path, sealed[1:], 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := box.Get(slot); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("a damaged item gave %v", err)
	}
}
