// Package unsigned keeps what a reviewer has done and not signed, on their own disk and outside any store.
//
// A box is a directory. One file holds its key, sealed with age if the cases are held
// out. Every other file is one item, encrypted under that key with AES-GCM and named by a
// keyed hash. A page is given the key, so that it can seal answers before they leave it.
package unsigned

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"filippo.io/age"
)

const keyBytes = 32

// A Box holds one reviewer's items on one subject. It is safe for concurrent use, by several processes too.
type Box struct {
	dir    string
	key    []byte
	cipher cipher.AEAD
}

// Open returns the box under root for a subject, and makes it if need be. With identities,
// only they can open it. Without, it is as private as the user's own files.
func Open(root, subject string, identities []age.Identity) (*Box, error) {
	name := sha256.Sum256(fmt.Append(nil, subject, len(identities) > 0))
	b := &Box{dir: filepath.Join(root, hex.EncodeToString(name[:16]))}
	if err := b.open(identities); err != nil {
		return nil, fmt.Errorf("the unsigned answers in %s: %w", b.dir, err)
	}
	return b, nil
}

func (b *Box) open(identities []age.Identity) error {
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return fmt.Errorf("%w; name another place with --unsigned", err)
	}
	fresh, err := newKey(identities)
	if err != nil {
		return err
	}
	// A link never replaces a file, so two desks that start together agree on one key.
	if err := b.write("key", fresh, os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w; name another place with --unsigned", err)
	}
	if b.key, err = readKey(filepath.Join(b.dir, "key"), identities); err != nil {
		return fmt.Errorf("%w; pass the --identity that you gave before, or move that directory away to start afresh", err)
	}
	block, err := aes.NewCipher(b.key)
	if err != nil {
		return err
	}
	b.cipher, err = cipher.NewGCMWithRandomNonce(block)
	return err
}

// newKey returns the content of a key file.
func newKey(identities []age.Identity) ([]byte, error) {
	key := make([]byte, keyBytes)
	if _, err := rand.Read(key); err != nil || len(identities) == 0 {
		return key, err
	}
	var recipient age.Recipient
	switch identity := identities[0].(type) {
	case *age.X25519Identity:
		recipient = identity.Recipient()
	case *age.HybridIdentity:
		recipient = identity.Recipient()
	default:
		return nil, fmt.Errorf("nothing can be sealed to a key of type %T", identity)
	}
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, recipient)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(key)
	err = errors.Join(err, w.Close())
	return sealed.Bytes(), err
}

func readKey(path string, identities []age.Identity) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content io.Reader = file
	if len(identities) > 0 {
		if content, err = age.Decrypt(file, identities...); err != nil {
			return nil, err
		}
	}
	key := make([]byte, keyBytes)
	_, err = io.ReadFull(content, key)
	return key, err
}

// Key returns the AES-256 key of the items. A sealed item is a 12-byte nonce and
// then the ciphertext, with its slot as the additional data.
func (b *Box) Key() []byte { return b.key }

// A Slot is the place of one item. It says nothing of what the item is about.
type Slot string

var wellFormed = regexp.MustCompile(`^[0-9a-f]{32}$`)

// Slot returns the place of the item with this name.
func (b *Box) Slot(name string) Slot {
	mac := hmac.New(sha256.New, b.key)
	mac.Write([]byte(name))
	return Slot(hex.EncodeToString(mac.Sum(nil)[:16]))
}

// Put keeps an item, in place of any before it.
func (b *Box) Put(slot Slot, item string) error {
	return b.PutSealed(slot, b.cipher.Seal(nil, nil, []byte(item), []byte(slot)))
}

// PutSealed keeps an item that someone else sealed under [Box.Key].
func (b *Box) PutSealed(slot Slot, sealed []byte) error {
	if _, err := b.cipher.Open(nil, nil, sealed, []byte(slot)); err != nil || !wellFormed.MatchString(string(slot)) {
		return errors.New("these answers were not sealed for this desk")
	}
	return b.write(string(slot), sealed, os.Rename)
}

// Get returns an item, or "" if there is none.
func (b *Box) Get(slot Slot) (string, error) {
	path := filepath.Join(b.dir, string(slot))
	sealed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	item, err := b.cipher.Open(nil, nil, sealed, []byte(slot))
	if err != nil {
		return "", fmt.Errorf("%s is damaged; delete it to go on without the unsigned answers that it held", path)
	}
	return string(item), nil
}

// Delete removes an item, if there is one.
func (b *Box) Delete(slot Slot) error {
	if err := os.Remove(filepath.Join(b.dir, string(slot))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// write gives a file its name only once all of it is on the disk.
func (b *Box) write(name string, content []byte, place func(from, to string) error) error {
	partial, err := os.CreateTemp(b.dir, "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(content)
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return place(partial.Name(), filepath.Join(b.dir, name))
}
