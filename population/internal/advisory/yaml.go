package advisory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/assaybench/assay/internal/input/textfile"
)

const (
	maxYAMLBytes     = 16 << 20
	maxYAMLDepth     = 100
	maxYAMLExpansion = 20
)

// parseYAML rewrites each document as JSON, so that one decoder serves both formats.
func parseYAML(name string, text []byte) (content, error) {
	if len(text) > maxYAMLBytes {
		return content{}, fmt.Errorf("%s: %w: the limit for YAML is %d MiB; split it", name, textfile.ErrTooLarge, maxYAMLBytes>>20)
	}
	var found collection
	writer := jsonWriter{budget: maxYAMLExpansion*len(text) + 64<<10}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return found.result()
		} else if err != nil {
			return content{}, fmt.Errorf("%s: not valid YAML: %w%s", name, err, pasteHint(text))
		}
		if len(root.Content) == 0 || root.Content[0].ShortTag() == "!!null" {
			continue
		}
		writer.out = writer.out[:0]
		if err := writer.write(root.Content[0], 0); err != nil {
			return content{}, fmt.Errorf("%s:%w", name, err)
		}
		if err := found.add(fmt.Sprintf("%s:%d", name, root.Content[0].Line), writer.out); err != nil {
			return content{}, err
		}
	}
}

// A jsonWriter writes every scalar as a string, so that a commit id such as
// 1234e56 or 0012345 never passes through a number. Its errors start with a line.
type jsonWriter struct {
	out    []byte
	budget int
}

func (w *jsonWriter) spend(node *yaml.Node, depth int) error {
	if w.budget -= 1 + len(node.Value); w.budget < 0 || depth > maxYAMLDepth {
		return fmt.Errorf("%d: %w: YAML may nest %d deep, and its aliases may expand it %d times",
			node.Line, textfile.ErrTooLarge, maxYAMLDepth, maxYAMLExpansion)
	}
	return nil
}

func (w *jsonWriter) write(node *yaml.Node, depth int) error {
	if err := w.spend(node, depth); err != nil {
		return err
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return w.write(node.Alias, depth+1)
	case node.Kind == yaml.MappingNode:
		w.out = append(w.out, '{')
		err := w.writeFields(node, map[string]bool{}, depth)
		w.out = append(w.out, '}')
		return err
	case node.Kind == yaml.SequenceNode:
		w.out = append(w.out, '[')
		for _, item := range node.Content {
			w.separate()
			if err := w.write(item, depth+1); err != nil {
				return err
			}
		}
		w.out = append(w.out, ']')
	case node.ShortTag() == "!!null":
		w.out = append(w.out, "null"...)
	default:
		w.writeString(node.Value)
	}
	return nil
}

// writeFields writes the keys not yet written: a mapping's own first, then those it merges in with "<<".
func (w *jsonWriter) writeFields(mapping *yaml.Node, written map[string]bool, depth int) error {
	var merged []*yaml.Node
	own := map[string]bool{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if err := w.spend(key, depth); err != nil {
			return err
		}
		switch {
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case own[key.Value]:
			return fmt.Errorf("%d: the key %q appears twice; put --- between records", key.Line, key.Value)
		case !written[key.Value]:
			own[key.Value], written[key.Value] = true, true
			w.separate()
			w.writeString(key.Value)
			w.out = append(w.out, ':')
			if err := w.write(value, depth+1); err != nil {
				return err
			}
		}
	}
	return w.merge(merged, written, depth+1)
}

func (w *jsonWriter) merge(nodes []*yaml.Node, written map[string]bool, depth int) error {
	for _, node := range nodes {
		if err := w.spend(node, depth); err != nil {
			return err
		}
		var err error
		switch node.Kind {
		case yaml.AliasNode:
			err = w.merge([]*yaml.Node{node.Alias}, written, depth+1)
		case yaml.SequenceNode:
			err = w.merge(node.Content, written, depth+1)
		case yaml.MappingNode:
			err = w.writeFields(node, written, depth)
		default:
			err = fmt.Errorf(`%d: "<<" merges mappings only`, node.Line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *jsonWriter) separate() {
	if last := w.out[len(w.out)-1]; last != '[' && last != '{' {
		w.out = append(w.out, ',')
	}
}

func (w *jsonWriter) writeString(s string) {
	quoted, _ := json.Marshal(s) // A string always encodes.
	w.out = append(w.out, quoted...)
}
