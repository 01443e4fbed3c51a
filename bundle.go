package assay

import (
	"context"
	"io"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/evaluate"
)

// Bundle writes one file that holds everything under a digest, with all that
// [Engine.Verify] needs to audit it offline, the whole ledger included. What is
// sealed stays sealed. Open the file with [OpenStore].
func (e *Engine) Bundle(ctx context.Context, w io.Writer, root digest.Digest) error {
	return evaluate.Bundle(ctx, e.store, w, root)
}

// BundleWithOutput is [Engine.Bundle] for a result, with the raw output that is still kept, for [Engine.Output] to read.
func (e *Engine) BundleWithOutput(ctx context.Context, w io.Writer, result digest.Digest) error {
	return evaluate.BundleWithOutput(ctx, e.store, w, result)
}

// Publish writes a publishable proof of a result: a bundle with no source, advisory text or message of a detector.
// The rates and the custody verify from it, and [Verification.Caveats] says what does not. It names
// repositories, commits, files and functions, and carries people's notes and the names of rules;
// [Config.Warn] is told if one of those quotes a fix.
func (e *Engine) Publish(ctx context.Context, w io.Writer, result digest.Digest) error {
	return evaluate.Publish(ctx, e.store, w, result, e.config.Warn)
}
