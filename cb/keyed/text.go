package keyed

import (
	"encoding"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Text returns a key as it appears in its breaker's name, "set/key".
//
// A string is itself, and a key with a String method is what that returns. A
// struct or an array is its parts joined by commas, each quoted if it is empty
// or holds a comma or a quote. A pointer is its address. Text that is not valid
// UTF-8 is quoted.
//
// Should two keys in a set still have one text, the later one's name ends in
// "#" and a number, so no two breakers in a set share a name.
func Text[K comparable](key K) string {
	text, ok := any(key).(string)
	if !ok {
		text = textOf(reflect.ValueOf(key), false)
	}
	if !utf8.ValidString(text) {
		return strconv.Quote(text)
	}
	return text
}

func textOf(v reflect.Value, part bool) string {
	var text string
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		return "<nil>"
	case kind == reflect.Interface:
		return textOf(v.Elem(), part)
	case v.CanInterface() && v.Type().Implements(reflect.TypeFor[fmt.Stringer]()):
		text = fmt.Sprint(v.Interface())
	case kind == reflect.Struct:
		return joinParts(v.NumField(), v.Field)
	case kind == reflect.Array:
		return joinParts(v.Len(), v.Index)
	case kind == reflect.Pointer:
		// What it points to may be changing, and is not what tells keys apart.
		return fmt.Sprintf("%#x", v.Pointer())
	default:
		text = fmt.Sprint(v)
	}
	if part && (text == "" || strings.ContainsAny(text, `,"`) || !utf8.ValidString(text)) {
		return strconv.Quote(text)
	}
	return text
}

func joinParts(n int, part func(int) reflect.Value) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = textOf(part(i), true)
	}
	return strings.Join(parts, ",")
}

// parse returns the key that has the given text, if its type can be read from text.
func parse[K comparable](text string) (key K, ok bool) {
	var err error
	v := reflect.ValueOf(&key).Elem()
	switch u, unmarshals := any(&key).(encoding.TextUnmarshaler); {
	case unmarshals:
		err = u.UnmarshalText([]byte(text))
	case v.Kind() == reflect.String:
		v.SetString(text)
	default:
		_, err = fmt.Sscan(text, &key)
	}
	return key, err == nil && Text(key) == text
}
