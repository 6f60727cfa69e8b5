// Package plan reads computational models (.cm files) and finds the best way to get
// the variables that a user wants.
//
// A model is a bipartite graph of variables, which are files, and operations, which
// are commands. Several operations may make one variable. [Load] expands a model's
// text; [Synthesize] chooses among its operations, provably best unless time runs out.
//
// The package reads model files and changes nothing. Package plan/run decides which
// variables are given, and runs the plan. The language is described in docs/plans.md.
package plan
