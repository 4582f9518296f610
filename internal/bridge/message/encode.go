package message

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// piece is one header, and the means to write its payload.
type piece struct {
	name   string
	kind   kind
	scalar int32
	count  int
	fill   func(payload []byte)
}

// Plan is a value that has been measured and is ready to write.
type Plan []piece

// Encode plans the message for value, which must stay as it is until the plan is written.
func Encode(name string, value any) Plan {
	var plan Plan
	plan.add(name, reflect.ValueOf(value))
	return plan
}

// Size is the length of the message in bytes.
func (p Plan) Size() int {
	size := 0
	for _, piece := range p {
		size += alignment + align(piece.count*piece.kind.width())
	}
	return size
}

// Write fills the first Size bytes of message. It zeroes the padding, because a message may be
// kept or passed on, and the memory may have held someone's rows.
func (p Plan) Write(message []byte) {
	for _, piece := range p {
		h := header{Kind: piece.kind, Scalar: piece.scalar, Count: int64(piece.count)}
		copy(h.Name[:], piece.name)
		view[header](message[:alignment])[0] = h
		message = message[alignment:]
		size := piece.count * piece.kind.width()
		if size > 0 {
			piece.fill(message[:size])
		}
		clear(message[size:align(size)])
		message = message[align(size):]
	}
}

// piece lets one message travel inside another, as bytes.
func (p Plan) piece() piece { return piece{kind: raw, count: p.Size(), fill: p.Write} }

func (p *Plan) push(name string, next piece) {
	next.name = name
	*p = append(*p, next)
}

func (p *Plan) add(name string, v reflect.Value) {
	if !v.IsValid() || (mayBeNil(v.Type()) && v.IsNil()) {
		p.push(name, piece{kind: absent})
		return
	}
	switch array := v.Interface().(type) {
	case interface{ piece() piece }:
		p.push(name, array.piece())
	case Table:
		rows := reflect.ValueOf(array.Rows)
		kept := slices.DeleteFunc(slices.Clone(fields(rows.Type().Elem())), func(f field) bool { return slices.Contains(array.Without, f.name) })
		p.addColumns(name, kept, rows.Len(), rows.Index)
	case []float64:
		p.push(name, Deferred[float64]{len(array), func(out []float64) { copy(out, array) }}.piece())
	case []byte:
		p.push(name, bytesPiece(raw, array))
	default:
		p.addByKind(name, v)
	}
}

func mayBeNil(t reflect.Type) bool {
	return t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map
}

func (p *Plan) addByKind(name string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		p.add(name, v.Elem())
	case reflect.Slice:
		p.addArray(name, v.Type().Elem(), v.Len(), v.Index)
	case reflect.Map:
		keys := v.MapKeys()
		p.push(name, piece{kind: record, count: 2})
		p.addArray("keys", v.Type().Key(), len(keys), func(i int) reflect.Value { return keys[i] })
		p.addArray("values", v.Type().Elem(), len(keys), func(i int) reflect.Value { return v.MapIndex(keys[i]) })
	case reflect.Struct:
		known := fields(v.Type())
		p.push(name, piece{kind: record, count: len(known)})
		for _, f := range known {
			p.add(f.name, v.FieldByIndex(f.index))
		}
	default:
		p.addArray(name, v.Type(), 1, func(int) reflect.Value { return v })
		(*p)[len(*p)-1].scalar = 1
	}
}

func (p *Plan) addArray(name string, element reflect.Type, n int, at func(int) reflect.Value) {
	switch zero := reflect.Zero(element); {
	case element.Kind() == reflect.String: // a zero byte would split a string in two
		p.push(name, textPiece(n, func(i int) string { return strings.ReplaceAll(at(i).String(), "\x00", "\uFFFD") }))
	case zero.CanUint(): // a seed has more digits than a float64 holds
		p.push(name, textPiece(n, func(i int) string { return strconv.FormatUint(at(i).Uint(), 10) }))
	case zero.CanFloat():
		p.push(name, eachPiece(numbers, n, func(i int) float64 { return at(i).Float() }))
	case zero.CanInt() && every(n, func(i int) bool { return max(at(i).Int(), -at(i).Int()) <= math.MaxInt32 }):
		p.push(name, eachPiece(integers, n, func(i int) int32 { return int32(at(i).Int()) }))
	case zero.CanInt():
		p.push(name, eachPiece(numbers, n, func(i int) float64 { return float64(at(i).Int()) }))
	case element.Kind() == reflect.Bool:
		p.push(name, eachPiece(flags, n, func(i int) int32 {
			if at(i).Bool() {
				return 1
			}
			return 0
		}))
	case element.Kind() == reflect.Struct:
		p.addColumns(name, fields(element), n, at)
	case mayBeNil(element):
		p.push(name, piece{kind: list, count: n})
		for i := range n {
			p.add("", at(i))
		}
	default:
		panic(fmt.Sprintf("message: cannot encode %s, a %v", name, element))
	}
}

func (p *Plan) addColumns(name string, columns []field, n int, at func(int) reflect.Value) {
	p.push(name, piece{kind: record, count: len(columns)})
	for k, column := range columns {
		cell := func(i int) reflect.Value { return at(i).FieldByIndex(column.index) }
		// The first column is always sent, since it gives the length.
		if k > 0 && mayBeNil(column.of) && every(n, func(i int) bool { return cell(i).IsNil() }) {
			p.push(column.name, piece{kind: absent})
		} else {
			p.addArray(column.name, column.of, n, cell)
		}
	}
}

func every(n int, holds func(int) bool) bool {
	for i := range n {
		if !holds(i) {
			return false
		}
	}
	return true
}

func bytesPiece(k kind, content []byte) piece {
	return piece{kind: k, count: len(content), fill: func(payload []byte) { copy(payload, content) }}
}

func textPiece(n int, at func(int) string) piece {
	words := make([]byte, 0, 8*n)
	for i := range n {
		words = append(append(words, at(i)...), 0)
	}
	return bytesPiece(text, words)
}

func eachPiece[T float64 | int32](k kind, n int, at func(int) T) piece {
	return piece{kind: k, count: n, fill: func(payload []byte) {
		out := view[T](payload)
		for i := range out {
			out[i] = at(i)
		}
	}}
}
