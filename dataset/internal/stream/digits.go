package stream

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
)

// Base64 returns the bytes that unbroken base64 stands for.
func (s Source) Base64() Source {
	return s.digits(4, 3, base64.StdEncoding.Decode, errors.New("the base64 data is corrupt or truncated"))
}

// Hex returns the bytes that unbroken hexadecimal digits stand for.
func (s Source) Hex() Source {
	return s.digits(2, 1, hex.Decode, errors.New("the hex data is corrupt"))
}

// digits decodes a text in which each group of so many characters stands for so many bytes. It reads only the groups
// that a read needs.
func (s Source) digits(chars, bytes int, decode func(dst, src []byte) (int, error), corrupt error) Source {
	const maxGroups = 16 << 10
	return s.Wrap(s.Size/int64(chars)*int64(bytes), func(r io.ReaderAt) io.ReaderAt {
		return readFunc(func(p []byte, offset int64) (n int, err error) {
			var buffer scratch.Buffer
			defer buffer.Release()
			for n < len(p) {
				group, skip := (offset+int64(n))/int64(bytes), int((offset+int64(n))%int64(bytes))
				groups := min(maxGroups, (skip+len(p)-n+bytes-1)/bytes)
				room := scratch.Borrow[byte](&buffer, groups*(chars+bytes))
				text, plain := room[:groups*chars], room[groups*chars:]
				if err := ReadFull(r, text, group*int64(chars)); err != nil {
					return n, err
				}
				size, err := decode(plain, text)
				if err != nil || size < min(len(plain), skip+len(p)-n) {
					return n, corrupt
				}
				n += copy(p[n:], plain[skip:size])
			}
			return n, nil
		})
	})
}
