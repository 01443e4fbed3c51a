package store

// The limits of the format. Writes beyond them fail with ErrTooLarge, and reads
// refuse before they allocate.
const (
	maxObjectSize = 64 << 20
	// maxRecordSize leaves room for an envelope or a name around an object. It
	// also bounds a decompressed block and any file that is not a pack.
	maxRecordSize = maxObjectSize + 8<<20
	maxPackSize   = 256 << 20
	// maxDictionarySize also bounds the content of a block that uses the dictionary.
	maxDictionarySize = 1 << 20
	maxDepth          = 64
	maxElements       = 1 << 22
	maxKindName       = 64
	maxKeySize        = 900
	maxKeyElement     = 255
)
