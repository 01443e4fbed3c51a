package assay

import (
	"errors"
	"strings"
	"testing"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

func TestAResultTooLargeToStoreGetsAdviceThatAUserCanFollow(t *testing.T) {
	s, err := store.Open(t.Context(), store.Memory(), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	link, err := store.RefOf(s, manifest.Arm{})
	if err != nil {
		t.Fatal(err)
	}
	result := manifest.Result{Arms: []manifest.ArmResult{{Name: strings.Repeat("a", 64<<20)}}}
	result.Registration.Digest, result.Population.Digest = link.Digest, link.Digest
	for grade, want := range map[manifest.Grade]string{manifest.Draft: "--sample", manifest.Admission: "register the next"} {
		result.Grade = grade
		_, err := addResult(s.Batch(), result)
		if !errors.Is(err, store.ErrTooLarge) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "blob") {
			t.Errorf("%s: %v", grade, err)
		}
	}
}
