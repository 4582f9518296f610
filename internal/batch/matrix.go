package batch

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"example.com/riata"
)

// The matrix file holds a table: the length of a storedHeader's JSON, that JSON, and then each array as
// it lies in memory, starting on a cache line. Tasks map it, so those on one machine share one copy.
const alignment = 64

// array is a slice of numbers inside a riata.Data, seen as bytes.
type array interface {
	bytes() []byte
	point(at []byte)
}

type numbers[T float64 | int32 | int] struct{ slice *[]T }

func (n numbers[T]) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(*n.slice))), len(*n.slice)*n.width())
}

func (n numbers[T]) point(at []byte) {
	*n.slice = nil
	if len(at) > 0 {
		*n.slice = unsafe.Slice((*T)(unsafe.Pointer(&at[0])), len(at)/n.width())
	}
}

func (numbers[T]) width() int { return int(unsafe.Sizeof(T(0))) }

// arrays lists every array of d, in the order of the file, which is part of the format.
func arrays(d *riata.Data) []array {
	all := []array{numbers[float64]{&d.Weights}, numbers[float64]{&d.Offset}, numbers[float64]{&d.Entry}}
	columns := []*riata.Column{&d.Group, &d.Fold, &d.Cluster, &d.Event}
	if d.Roles.Strata != "" {
		columns = append(columns, &d.Strata)
	}
	for k := range d.Outcomes {
		columns = append(columns, &d.Outcomes[k])
	}
	for _, c := range columns {
		all = append(all, numbers[float64]{&c.Values}, numbers[int32]{&c.Codes})
	}
	for j := range d.Dense {
		all = append(all, numbers[float64]{&d.Dense[j]})
	}
	if s := d.Sparse; s != nil {
		all = append(all, numbers[int]{&s.ColStart}, numbers[int32]{&s.RowIndex}, numbers[float64]{&s.Values})
	}
	return all
}

func padding(size int) int { return -size & (alignment - 1) }

func writeMatrix(w io.Writer, d *riata.Data) error {
	header, parts := storedHeader{Data: storeData(d)}, [][]byte{nil}
	for _, a := range arrays(d) {
		header.Sizes = append(header.Sizes, len(a.bytes()))
		parts = append(parts, a.bytes())
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	parts[0] = append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
		if _, err := w.Write(make([]byte, padding(len(part)))); err != nil {
			return err
		}
	}
	return nil
}

// mapMatrix returns data whose arrays are valid until the mapping is unmapped.
func mapMatrix(path string) (*riata.Data, mmap.MMap, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	mapping, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, nil, err
	}
	if d := parseMatrix(mapping); d != nil {
		return d, mapping, nil
	}
	return nil, nil, errors.Join(errors.New(path+" is damaged; make a new plan"), mapping.Unmap())
}

func parseMatrix(content []byte) *riata.Data {
	if len(content) < 8 || binary.LittleEndian.Uint64(content) > uint64(len(content)-8) {
		return nil
	}
	at := 8 + int(binary.LittleEndian.Uint64(content))
	var header storedHeader
	if json.Unmarshal(content[8:at], &header) != nil || header.Data == nil {
		return nil
	}
	d := header.Data.restore()
	all := arrays(d)
	if len(all) != len(header.Sizes) {
		return nil
	}
	for i, size := range header.Sizes {
		at += padding(at)
		if size < 0 || size > len(content)-at {
			return nil
		}
		all[i].point(content[at : at+size])
		at += size
	}
	return d
}
