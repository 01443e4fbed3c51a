package store

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// Nothing links to a name, to a journal's last entry or to a pack of roots, so
// their deletion would leave no trace. An inventory is that trace. It is written
// twice, between the creation and removal of a marker, so that the loss of
// either copy shows too and is not mistaken for a crash.
const (
	firstCopy    = ".a"
	secondCopy   = ".b"
	markerSuffix = ".pending"
	// inventoryEvery is how many files a store writes between inventories.
	inventoryEvery = 4096
)

type inventory struct {
	// Files maps a key to its checksum: a pack's name, or the sum that ends a frame.
	Files map[string]sum `json:"files"`
	Nonce []byte         `json:"nonce"`
}

func (inventory) Kind() Kind { return Kind{"store.inventory", 1} }

// A tally is the files that a store has written since its last inventory.
type tally struct {
	mu    sync.Mutex
	files map[string]sum
}

func (t *tally) add(files map[string]sum) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.files == nil {
		t.files = map[string]sum{}
	}
	maps.Copy(t.files, files)
	return len(t.files)
}

// forget leaves out packs that another in the tally has replaced, and so answers for.
func (t *tally) forget(packs []*pack) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range packs {
		delete(t.files, p.key)
	}
}

func (t *tally) take() map[string]sum {
	t.mu.Lock()
	defer t.mu.Unlock()
	files := t.files
	t.files = nil
	return files
}

func (c *core) note(ctx context.Context, key string, checksum sum) {
	if c.written.add(map[string]sum{key: checksum})%inventoryEvery == 0 {
		_ = c.writeInventory(ctx) // on failure the tally is kept, and Close reports it
	}
}

func (c *core) writeInventory(ctx context.Context) error {
	if c.written.add(nil) == 0 {
		return nil
	}
	end, err := c.beginWrite(ctx)
	if err != nil {
		return fmt.Errorf("record the store's inventory: %w", err)
	}
	defer end()
	files := c.written.take()
	if len(files) == 0 {
		return nil
	}
	files[configKey] = frameSum(c.config)
	if err := c.createInventory(ctx, inventory{files, newNonce()}); err != nil {
		c.written.add(files)
		return fmt.Errorf("record the store's inventory: %w", err)
	}
	return nil
}

func (c *core) createInventory(ctx context.Context, inv inventory) error {
	data, err := frame(inv, c.algorithm)
	if err != nil {
		return err
	}
	stem := inventoryPrefix + frameSum(data).hex()
	if err := c.create(ctx, stem+markerSuffix, nil); err != nil {
		return err
	}
	for _, suffix := range []string{firstCopy, secondCopy} {
		if err := c.create(ctx, stem+suffix, data); err != nil {
			return err
		}
	}
	return c.backend.Delete(ctx, stem+markerSuffix)
}

// readInventories checks every inventory and returns what they list.
func (c *core) readInventories(ctx context.Context) (map[string][]sum, error) {
	listed, err := c.list(ctx, inventoryPrefix)
	if err != nil {
		return nil, err
	}
	inventories := make([]inventory, len(listed))
	err = inParallel(len(listed), c.readers(), func(i int) (err error) {
		inventories[i], err = c.readInventory(ctx, listed[i].Key)
		return err
	})
	expected := map[string][]sum{}
	for _, inv := range inventories {
		for key, checksum := range inv.Files {
			if !slices.Contains(expected[key], checksum) {
				expected[key] = append(expected[key], checksum)
			}
		}
	}
	return expected, err
}

func (c *core) readInventory(ctx context.Context, key string) (inventory, error) {
	suffix := path.Ext(key)
	stem := strings.TrimSuffix(key, suffix)
	name, ok := parseSum(strings.TrimPrefix(stem, inventoryPrefix))
	if !ok || !slices.Contains([]string{firstCopy, secondCopy, markerSuffix}, suffix) {
		return inventory{}, strayFile(key)
	}
	if suffix == markerSuffix {
		return inventory{}, nil
	}
	inv, data, err := readFrame[inventory](ctx, &c.files, key)
	if err != nil {
		return inventory{}, err
	}
	if frameSum(data) != name {
		return inventory{}, inFile(key, corruptf("it holds another inventory"))
	}
	// The marker is looked for first: once it is gone, the second copy must be there.
	vouchers := []string{stem + markerSuffix, stem + secondCopy}
	if suffix == secondCopy {
		vouchers = []string{stem + firstCopy}
	}
	for _, voucher := range vouchers {
		if found, err := c.exists(ctx, voucher); found || err != nil {
			return inv, err
		}
	}
	return inventory{}, corruptf("%s is missing; it was a copy of %s", vouchers[len(vouchers)-1], key)
}
