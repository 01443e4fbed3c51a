package s3store

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/assaybench/assay/store"
)

// nonceHeader is the metadata by which a create recognises its own file.
const nonceHeader = "assay-nonce"

// Create implements [store.Backend].
func (b *bucket) Create(ctx context.Context, key string, data []byte) error {
	defer b.waiting()()
	if err := b.mayWrite(ctx); err != nil {
		return b.failure("writing", key, err)
	}
	if err := b.create(ctx, key, data); err != nil {
		return b.failure("writing", key, err)
	}
	return nil
}

func (b *bucket) create(ctx context.Context, key string, data []byte, options ...func(*s3.Options)) error {
	nonce, sum := rand.Text(), md5.Sum(data)
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket:      &b.name,
		Key:         b.object(key),
		Body:        bytes.NewReader(data),
		IfNoneMatch: aws.String("*"),
		ContentMD5:  aws.String(base64.StdEncoding.EncodeToString(sum[:])),
		Metadata:    map[string]string{nonceHeader: nonce},
	}, options...)
	if status(err) != http.StatusPreconditionFailed {
		return err
	}
	// If the reply to a success was lost, the retry was refused by our own file.
	existing, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: b.object(key)})
	if err == nil && existing.Metadata[nonceHeader] == nonce {
		return nil
	}
	return store.ErrExists
}
