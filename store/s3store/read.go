package s3store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/assaybench/assay/store"
)

var (
	errCutOff      = errors.New("the download broke off")
	errListingLost = errors.New("the server cut the listing short and gave no way to continue it")
)

// Get implements [store.Backend].
func (b *bucket) Get(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	if offset < 0 {
		return nil, b.failure("reading", key, fmt.Errorf("negative offset %d", offset))
	}
	if length < 0 || length > math.MaxInt64-offset {
		length = math.MaxInt64
	}
	defer b.waiting()()
	// The SDK retries a request, but not a reply that fails after it has begun.
	for attempt := 1; ; attempt++ {
		data, err := b.download(ctx, key, offset, length)
		if err == nil {
			return data, nil
		}
		if !errors.Is(err, errCutOff) || attempt >= b.client.Options().Retryer.MaxAttempts() {
			return nil, b.failure("reading", key, err)
		}
		select {
		case <-ctx.Done():
			return nil, b.failure("reading", key, ctx.Err())
		case <-time.After(backoff(attempt)):
		}
	}
}

func (b *bucket) download(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	reply, err := b.reader.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.object(key), Range: byteRange(offset, length)})
	switch {
	case code(err) == "NoSuchKey":
		return nil, store.ErrNotFound
	case status(err) == http.StatusRequestedRangeNotSatisfiable:
		return []byte{}, nil
	case err != nil:
		return nil, err
	}
	defer reply.Body.Close()
	if reply.ContentRange == nil {
		// HTTP lets a server ignore the range and send the whole file.
		if _, err := io.CopyN(io.Discard, reply.Body, offset); err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%w: %w", errCutOff, err)
		}
	}
	data, err := io.ReadAll(io.LimitReader(reply.Body, length))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errCutOff, err)
	}
	return data, nil
}

func byteRange(offset, length int64) *string {
	switch {
	case length < math.MaxInt64:
		// A range cannot be empty, and the caller still needs to know that the file exists.
		return aws.String(fmt.Sprintf("bytes=%d-%d", offset, offset+max(length, 1)-1))
	case offset > 0:
		return aws.String(fmt.Sprintf("bytes=%d-", offset))
	}
	return nil
}

// List implements [store.Backend]. It pages by hand, because the SDK's
// paginator takes a truncated page with no token for the last one.
func (b *bucket) List(ctx context.Context, prefix string) ([]store.File, error) {
	defer b.waiting()()
	var files []store.File
	request := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: b.object(prefix)}
	for {
		page, err := b.reader.ListObjectsV2(ctx, request)
		if err != nil {
			return nil, b.failure("listing", prefix, err)
		}
		for _, object := range page.Contents {
			if key, ok := b.key(object.Key); ok {
				files = append(files, store.File{Key: key, Size: aws.ToInt64(object.Size)})
			}
		}
		if !aws.ToBool(page.IsTruncated) {
			return sorted(files), nil
		}
		if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(request.ContinuationToken) {
			return nil, b.failure("listing", prefix, errListingLost)
		}
		request.ContinuationToken = page.NextContinuationToken
	}
}

// sorted puts a listing in order, which servers that walk directories do not.
func sorted(files []store.File) []store.File {
	slices.SortFunc(files, func(x, y store.File) int { return strings.Compare(x.Key, y.Key) })
	return slices.Compact(files)
}

// object returns the bucket's name for a file.
func (b *bucket) object(key string) *string { return aws.String(b.prefix + key) }

// key is the inverse of object. Probes, and the folder markers that consoles make, are not files.
func (b *bucket) key(object *string) (string, bool) {
	key, ok := strings.CutPrefix(aws.ToString(object), b.prefix)
	return key, ok && key != "" && !strings.HasSuffix(key, "/") && !strings.Contains("/"+key, "/.")
}
