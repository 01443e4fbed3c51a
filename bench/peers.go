package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"
	_ "github.com/mattn/go-sqlite3"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/zeebo/blake3"
	"go.etcd.io/bbolt"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/content/oci"

	"github.com/assaybench/assay/store"
)

// A contender is a content-addressed store in a directory.
type contender interface {
	// write encodes and hashes reports, and returns once they are durable.
	write(ctx context.Context, reports []report) error
	// read returns the encoding of the i-th report written, checked against its digest.
	read(ctx context.Context, i int) ([]byte, error)
	Close() error
}

type assayStore struct {
	*store.Store
	digests []digest.Digest
}

func openStore(ctx context.Context, dir string) (*store.Store, error) {
	backend, err := store.Dir(dir)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, backend, store.Options{})
}

func openAssay(ctx context.Context, dir string) (contender, error) {
	s, err := openStore(ctx, dir)
	return &assayStore{Store: s}, err
}

func (a *assayStore) write(ctx context.Context, reports []report) error {
	batch := a.Batch()
	for _, r := range reports {
		ref, err := store.Add(batch, r)
		if err != nil {
			return err
		}
		a.digests = append(a.digests, ref.Digest)
	}
	return batch.Commit(ctx)
}

func (a *assayStore) read(ctx context.Context, i int) ([]byte, error) {
	raw, err := a.Read(ctx, a.digests[i])
	return raw.Bytes, err
}

// The peers use the libraries and settings that the store does.
var (
	canonical, _    = cbor.CoreDetEncOptions().EncMode()
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
	decompressor, _ = zstd.NewReader(nil)
)

// A row is what a database holds of one report.
type row struct {
	key   [32]byte
	value []byte
}

func encodeRows(reports []report) ([]row, error) {
	rows := make([]row, len(reports))
	for i, r := range reports {
		data, err := canonical.Marshal(r)
		if err != nil {
			return nil, err
		}
		rows[i] = row{blake3.Sum256(data), compressor.EncodeAll(data, nil)}
	}
	return rows, nil
}

func (r row) decode(buffer []byte) ([]byte, error) {
	data, err := decompressor.DecodeAll(r.value, buffer)
	if err == nil && blake3.Sum256(data) != r.key {
		err = errors.New("a peer returned the wrong bytes")
	}
	return data, err
}

// database is what bbolt and SQLite share.
type database struct{ keys [][32]byte }

// sortedRows puts rows in key order, in which a B-tree takes them fastest by far.
func (d *database) sortedRows(reports []report) ([]row, error) {
	rows, err := encodeRows(reports)
	for _, r := range rows {
		d.keys = append(d.keys, r.key)
	}
	slices.SortFunc(rows, func(a, b row) int { return bytes.Compare(a.key[:], b.key[:]) })
	return rows, err
}

type boltStore struct {
	*bbolt.DB
	database
}

var boltBucket = []byte("objects")

func openBolt(_ context.Context, dir string) (contender, error) {
	db, err := bbolt.Open(filepath.Join(dir, "bolt.db"), 0o666, &bbolt.Options{InitialMmapSize: 1 << 30})
	return &boltStore{DB: db}, err
}

func (b *boltStore) write(_ context.Context, reports []report) error {
	rows, err := b.sortedRows(reports)
	if err != nil {
		return err
	}
	return b.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(boltBucket)
		if err != nil {
			return err
		}
		bucket.FillPercent = 1
		for i := range rows {
			if err := bucket.Put(rows[i].key[:], rows[i].value); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *boltStore) read(_ context.Context, i int) (data []byte, err error) {
	err = b.View(func(tx *bbolt.Tx) error {
		data, err = row{b.keys[i], tx.Bucket(boltBucket).Get(b.keys[i][:])}.decode(nil)
		return err
	})
	return data, err
}

type sqliteStore struct {
	*sql.DB
	database
	lookup *sql.Stmt
}

func openSQLite(ctx context.Context, dir string) (contender, error) {
	db, err := sql.Open("sqlite3", filepath.Join(dir, "sqlite.db")+"?_synchronous=FULL&_cache_size=-262144&_locking_mode=EXCLUSIVE")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(ctx, "CREATE TABLE objects (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID"); err != nil {
		return nil, err
	}
	lookup, err := db.PrepareContext(ctx, "SELECT value FROM objects WHERE key = ?")
	return &sqliteStore{DB: db, lookup: lookup}, err
}

// write passes no context on, since the driver would start a goroutine for each row.
func (s *sqliteStore) write(_ context.Context, reports []report) error {
	rows, err := s.sortedRows(reports)
	if err != nil {
		return err
	}
	tx, err := s.Begin()
	if err != nil {
		return err
	}
	insert, err := tx.Prepare("INSERT OR IGNORE INTO objects VALUES (?, ?)")
	for i := 0; err == nil && i < len(rows); i++ {
		_, err = insert.Exec(rows[i].key[:], rows[i].value)
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (s *sqliteStore) read(_ context.Context, i int) ([]byte, error) {
	r := row{key: s.keys[i]}
	if err := s.lookup.QueryRow(r.key[:]).Scan(&r.value); err != nil {
		return nil, err
	}
	return r.decode(nil)
}

// orasStore is an OCI layout's blobs. It hashes with SHA-256 and does not compress.
type orasStore struct {
	*oci.Storage
	descriptors []ocispec.Descriptor
}

func openORAS(_ context.Context, dir string) (contender, error) {
	storage, err := oci.NewStorage(dir)
	return &orasStore{Storage: storage}, err
}

func (o *orasStore) write(ctx context.Context, reports []report) error {
	for _, r := range reports {
		data, err := canonical.Marshal(r)
		if err != nil {
			return err
		}
		descriptor := content.NewDescriptorFromBytes("application/cbor", data)
		if err := o.Push(ctx, descriptor, bytes.NewReader(data)); err != nil {
			return err
		}
		o.descriptors = append(o.descriptors, descriptor)
	}
	// The library never syncs. One sync at the end is the cheapest way to be durable.
	syscall.Sync()
	return nil
}

func (o *orasStore) read(ctx context.Context, i int) ([]byte, error) {
	return content.FetchAll(ctx, o, o.descriptors[i])
}

func (o *orasStore) Close() error { return nil }
