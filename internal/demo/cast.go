package demo

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// An Actor is a made-up identity. Its key derives from its name, so it protects nothing.
type Actor struct {
	Principal string
	Private   ed25519.PrivateKey
	ssh.Signer
}

// NewActor returns the actor with this principal.
func NewActor(principal string) Actor {
	seed := sha256.Sum256([]byte(principal))
	private := ed25519.NewKeyFromSeed(seed[:])
	signer, err := ssh.NewSignerFromKey(private)
	if err != nil {
		panic(err) // an Ed25519 key is always supported
	}
	return Actor{principal, private, signer}
}

// Roster returns an allowed_signers file that lists the actors.
func Roster(actors ...Actor) (roster string) {
	for _, actor := range actors {
		roster += actor.Principal + " " + string(ssh.MarshalAuthorizedKey(actor.PublicKey()))
	}
	return roster
}

// Confirm returns the verdict on a generated fix, whose truth is known by construction.
func Confirm(dossier assay.Dossier) assay.FixVerdict {
	verdict := assay.FixVerdict{
		Candidate: dossier.Digest, ParentHasDefect: manifest.Yes, FixRemovesIt: manifest.Yes, Reachable: manifest.Yes,
		Ecosystem: dossier.Candidate.Ecosystem, Sites: map[scoring.Family][]int{}, Note: "synthetic: true by construction",
	}
	for i, site := range dossier.Candidate.Sites {
		if site.Site.Function == scoring.Module {
			continue
		}
		verdict.EntryPoint = site.Site.Function
		for _, family := range dossier.Candidate.Families {
			verdict.Sites[family] = append(verdict.Sites[family], i)
		}
	}
	return verdict
}

// ReviewAll files the reviewer's disclosure and confirms every candidate of a generated population.
func ReviewAll(ctx context.Context, engine *assay.Engine, name string, reviewer Actor) error {
	if err := engine.Disclose(ctx, name, reviewer, "none"); err != nil {
		return err
	}
	desk, err := engine.Desk(ctx, name)
	if err != nil {
		return err
	}
	dossiers, err := desk.Dossiers(ctx)
	if err != nil {
		return err
	}
	verdicts := make([]assay.FixVerdict, len(dossiers))
	for i, dossier := range dossiers {
		verdicts[i] = Confirm(dossier)
	}
	return desk.Review(ctx, reviewer, verdicts...)
}

// Detector is the example detector, as an arm's [assay.Detector].
var Detector = assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
	findings, err := synth.Detect(ctx, w.Head, w.Changed)
	return assay.Report{Findings: findings}, err
})

func writeFile(path, text string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), mode)
}
