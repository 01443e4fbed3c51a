package git

import (
	"os"
	"path/filepath"
	"testing"
)

// FuzzUnpack reads any bytes as a pack. It goes below the public interface, where git would be started for each input.
func FuzzUnpack(f *testing.F) {
	const blob = "\x35\x78\x01\x01\x05\x00\xfa\xffhello...."
	const delta = "\x67\x11\x78\x01\x01\x07\x00\xf8\xff\x05\x05\x91\x01\x04\x01!...."
	const loop = "\x67\x00\x78\x01\x01\x07\x00\xf8\xff\x05\x05\x91\x01\x04\x01!...."
	const checksum = "...................."
	f.Add([]byte(blob+delta+checksum), uint8(len(blob)))
	f.Add([]byte(loop+checksum), uint8(0))
	file, err := os.Create(filepath.Join(f.TempDir(), "pack"))
	if err != nil {
		f.Fatal(err)
	}
	defer file.Close()
	f.Fuzz(func(t *testing.T, data []byte, offset uint8) {
		if _, err := file.WriteAt(data, 0); err != nil || file.Truncate(int64(len(data))) != nil {
			t.Fatal("the pack cannot be written:", err)
		}
		object, err := new(baseCache).resolve(place{&pack{data: file}, int64(offset)}, 20)
		if err == nil && (len(object.bytes()) != int(object.size()) || object.size() > maxUnpacked) {
			t.Errorf("an object of size %d has %d bytes", object.size(), len(object.bytes()))
		}
		if string(data) == blob+delta+checksum && int(offset) == len(blob) && (err != nil || string(object.bytes()) != "ello!") {
			t.Errorf("the sound delta gave %+v, %v", object, err)
		}
	})
}
