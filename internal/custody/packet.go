package custody

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"filippo.io/age"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/store"
)

// A packet is one of these lines and then a bundle, which after the first is encrypted with age.
const (
	packetMagic  = "assay-packet/1 "
	sealedPacket = packetMagic + "sealed\n"
	openPacket   = packetMagic + "open\n"
)

// deskSuffix names the directory, beside a packet, that holds its working copies.
const deskSuffix = ".desk"

// IsPacket reports whether path is a file that starts as a packet does.
func IsPacket(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(packetMagic))))
	return string(start) == packetMagic
}

// concerns reports whether an event is about a collection, or about one of its baselines.
func concerns(state *ledger.State, event ledger.Event, name string) bool {
	return cmp.Or(event.Summary().Population, state.Registrations[event.Registration()].Collection) == name
}

// WritePacket writes the ledger, all that it cites of one collection, and the names, sealed to the collection's keyholders.
func (k Custodian) WritePacket(ctx context.Context, w io.Writer, state *ledger.State, c *ledger.Collection, names []string) error {
	var roots []store.Link
	dropped := state.Dropped()
	for _, entry := range state.Entries {
		if entry.Event.Proved == nil && !concerns(state, entry.Event, c.Name) {
			continue
		}
		for _, cited := range entry.Event.Summary().Cites {
			// The hold key would let a reviewer test guesses against other admissions.
			if sourced := entry.Event.Sourced; !dropped[cited] && (sourced == nil || cited != sourced.HoldKey) {
				roots = append(roots, store.Link{Digest: cited})
			}
		}
	}
	slices.SortFunc(roots, func(a, b store.Link) int { return cmp.Compare(a.Digest, b.Digest) })
	bundle := func(w io.Writer) error {
		return k.Store().WriteBundle(ctx, w, slices.Compact(roots), []store.Head{state.Head}, names)
	}
	if !c.Sealed() {
		if _, err := io.WriteString(w, openPacket); err != nil {
			return err
		}
		return bundle(w)
	}
	recipients, err := recipientsOf(c.Keyholders)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(w, sealedPacket); err != nil {
		return err
	}
	sealed, err := age.Encrypt(w, recipients...)
	if err != nil {
		return err
	}
	return errors.Join(bundle(sealed), sealed.Close())
}

// Unpack returns the directory of a packet's working copy, which it makes the first time.
// Packets that take one name in turn each get their own, so no unsent review is lost.
func Unpack(ctx context.Context, path string, identities []age.Identity) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	dir := filepath.Join(path+deskSuffix, fmt.Sprintf("%.8x", sum.Sum(nil)))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	bundle, err := unwrap(bufio.NewReader(file), identities)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".unpacking-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := copyBundle(ctx, bundle, filepath.Join(scratch, "bundle"), filepath.Join(scratch, "store")); err != nil {
		return "", unreadable(err)
	}
	if err := os.Rename(filepath.Join(scratch, "store"), dir); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return dir, nil
}

func unwrap(packet *bufio.Reader, identities []age.Identity) (io.Reader, error) {
	line, _ := packet.ReadSlice('\n')
	switch {
	case string(line) == openPacket:
		return packet, nil
	case string(line) != sealedPacket && strings.HasSuffix(string(line), "\r\n"):
		return nil, errors.New("its line ends were changed on the way; have it sent again as a binary file")
	case string(line) != sealedPacket:
		return nil, errors.New("this is not a packet, such as assay custody packet writes")
	case len(identities) == 0:
		return nil, fmt.Errorf("%w: pass your age key with --identity", store.ErrSealed)
	}
	bundle, err := age.Decrypt(packet, identities...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return nil, fmt.Errorf("%w: this age key is not among the keyholders of its policy", store.ErrSealed)
	}
	if err != nil {
		return nil, unreadable(err)
	}
	return bundle, nil
}

func unreadable(err error) error {
	//nolint:errorlint // A bad file is bad input, and must not pass for damage to a store.
	return fmt.Errorf("%v; if the packet was damaged on its way, ask for it again", err)
}

func copyBundle(ctx context.Context, bundle io.Reader, path, dir string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, bundle)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	from, _, err := store.OpenBundle(ctx, path)
	if err != nil {
		return err
	}
	defer from.Close()
	backend, err := store.Dir(dir)
	if err != nil {
		return err
	}
	to, err := store.Open(ctx, backend, store.Options{Algorithm: from.Algorithm()})
	if err != nil {
		return err
	}
	_, err = store.Copy(ctx, to, from)
	return errors.Join(err, to.Close())
}
