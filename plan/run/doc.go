// Package run carries out plans. It decides which variables are given, runs operations in
// parallel as impure promise tasks, and plans again when one fails.
//
// It keeps a journal in the model's folder, and holds to three rules:
//
//   - An output is claimed in the journal before its command starts, and counts only once
//     the journal says that the command succeeded.
//   - A file is deleted only if it is just as oriel made it and a command has succeeded in replacing it;
//     and not even then if it may be a user's. A failure puts the previous outputs back.
//   - One run at a time holds a folder, until the last of its commands has ended.
package run
