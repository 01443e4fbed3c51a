package store

import "github.com/assaybench/assay/store/internal/disk"

// DirOn is Dir with every change to the file system going through w.
func DirOn(root string, w disk.Writer) Backend { return &directory{root: root, disk: w} }
