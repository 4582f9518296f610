// Package message is the binary form in which the Python and R packages exchange values with
// riata. It exists so that a matrix can be used where it lies, with no parsing and no copy.
//
// A value is a header and then its payload, each starting on a 64-byte boundary, in the machine's
// byte order. The payload of a record or a list is Count more values. A struct is a record whose
// names are in snake case, a slice of structs is a record of columns, and a map is a record of
// keys and values.
package message

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
	"unicode"
	"unsafe"

	"example.com/riata/internal/each"
)

type kind int32

const (
	absent   kind = iota // nil, None or NULL
	numbers              // float64
	integers             // int32
	flags                // int32, 0 or 1, as R holds them
	text                 // UTF-8 strings, each ended by a zero byte; Count is in bytes
	raw                  // bytes
	record               // named values
	list                 // unnamed values
)

const alignment = 64

type header struct {
	Kind   kind
	Scalar int32 // 1 for a lone number, flag or string, as opposed to an array of one
	Count  int64
	Name   [48]byte
}

// width is the payload's size in bytes per Count, or 0 where it has no bytes of its own.
func (k kind) width() int {
	switch k {
	case numbers:
		return 8
	case integers, flags:
		return 4
	case text, raw:
		return 1
	}
	return 0
}

// InPlace is an array that Decode does not copy. It is valid only while the message is.
type InPlace[T float64 | int32 | byte] []T

func (a *InPlace[T]) borrow(k kind, payload []byte) bool {
	*a = view[T](payload)
	return k == kindOf[T]()
}

// Deferred is an array that Fill writes straight into the message, which saves building it first.
// Fill must set every element.
type Deferred[T float64 | int32] struct {
	Len  int
	Fill func([]T)
}

func (d Deferred[T]) piece() piece {
	return piece{kind: kindOf[T](), count: d.Len, fill: func(payload []byte) { d.Fill(view[T](payload)) }}
}

// A Table is a slice of structs that is sent without some of its columns, and has the others even if it is nil.
type Table struct {
	Rows    any
	Without []string
}

func kindOf[T float64 | int32 | byte]() kind {
	switch any(T(0)).(type) {
	case float64:
		return numbers
	case int32:
		return integers
	}
	return raw
}

// align rounds an offset up to where a value may start.
func align(offset int) int { return each.RoundUp(offset, alignment) }

func view[T any](bytes []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(element)))
}

// field is one field of a struct, under the name that it has in a message.
type field struct {
	name  string
	index []int
	of    reflect.Type
}

var knownFields sync.Map

// fields lists a struct's fields, with those of embedded structs. Like a model file, a message
// takes a field's name from its json tag, if it has one, and leaves out those tagged `json:"-"`.
func fields(of reflect.Type) []field {
	if known, ok := knownFields.Load(of); ok {
		return known.([]field)
	}
	var sent []field
	for _, f := range reflect.VisibleFields(of) {
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.IsExported() && !f.Anonymous && tag != "-" {
			sent = append(sent, field{cmp.Or(tag, snakeCase(f.Name)), f.Index, f.Type})
		}
	}
	knownFields.Store(of, sent)
	return sent
}

// snakeCase turns LambdaMax into lambda_max, and CVError into cv_error.
func snakeCase(name string) string {
	var out strings.Builder
	for i, letter := range name {
		afterLower := i > 0 && unicode.IsLower(rune(name[i-1]))
		beforeLower := i > 0 && i+1 < len(name) && unicode.IsLower(rune(name[i+1]))
		if unicode.IsUpper(letter) && (afterLower || beforeLower) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(letter))
	}
	return out.String()
}
