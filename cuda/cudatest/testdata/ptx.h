// Runs PTX, one thread at a time. Every access to parameters, local and device memory is checked for bounds and
// alignment, and registers start full of rubbish. It knows only as much of the language as NVRTC uses for the kernels.
#pragma once
#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "instructions.h"
#include "memory.h"

namespace ptx {

using Words = std::vector<std::string>;

inline Words split(std::string text, const char *separators) {
	std::replace_if(text.begin(), text.end(), [&](char c) { return strchr(separators, c); }, ' ');
	std::istringstream stream(text);
	Words words;
	for (std::string word; stream >> word;) words.push_back(word);
	return words;
}

// An address is a register and an offset. Parameters and local memory each lie at a mark of their own.
enum Space : uint64_t { GLOBAL = 0, PARAM = 1ull << 50, LOCAL = 1ull << 51 };

struct Instruction {
	enum { COMPUTE, LOAD, STORE, UPDATE, JOIN, PART, JUMP, RETURN } kind;
	int guard; // a predicate, which must be `wanted`
	bool wanted;
	int operands[6]; // registers; a load or store has its address first, and then its elements
	Operation operation;
	Space space;
	unsigned elements, elementSize;
	bool isSigned;
};

class Kernel {
public:
	size_t paramSize = 0;

	// Takes the next line of the entry point.
	void read(const std::string &line) {
		Words words = split(line, "\t,;{}[]+");
		if (words.empty() || words[0] == ")" || words[0] == "//" || words[0] == ".reg" || words[0] == ".pragma" || words[0] == ".maxntid" || words[0] == ".minnctapersm") return;
		if (words[0] == ".param") paramSize = stoi(words[5]), registers[slot(words[4])] = PARAM;
		else if (words[0] == ".local") localSize = stoi(words[5]), registers[slot(words[4])] = LOCAL;
		else if (words[0].back() == ':') registers[slot(split(words[0], ":")[0])] = code.size();
		else code.push_back(parse(line, words));
	}

	void run(const void *params, unsigned block, unsigned thread) const {
		std::vector<Register> r = registers;
		std::string local(localSize, 0x4b);
		r[blockSlot] = block, r[threadSlot] = thread;
		for (size_t next = 0;;) {
			const Instruction &i = code[next++];
			const int *o = i.operands;
			if (from<bool>(r[i.guard]) != i.wanted) continue;
			switch (i.kind) {
			case Instruction::COMPUTE: i.operation.apply(i.operation.function, r.data(), o); break;
			case Instruction::LOAD:
			case Instruction::STORE: transfer(i, r.data(), locate(i, r[o[0]] + r[o[1]], (char *)params, local.data())); break;
			case Instruction::UPDATE: update(i, r.data()); break;
			case Instruction::JOIN: r[o[0]] = r[o[2]] << 32 | (uint32_t)r[o[1]]; break;
			case Instruction::PART: r[o[0]] = (uint32_t)r[o[2]], r[o[1]] = r[o[2]] >> 32; break;
			case Instruction::JUMP: next = r[o[0]]; break;
			case Instruction::RETURN: return;
			}
		}
	}

private:
	// Constants and labels have registers too.
	std::map<std::string, int> slots;
	std::vector<Register> registers;
	std::vector<Instruction> code;
	size_t localSize = 0;
	int blockSlot = slot("%ctaid.x"), threadSlot = slot("%tid.x");

	int slot(const std::string &name) {
		auto [entry, isNew] = slots.insert({name, registers.size()});
		if (!isNew) return entry->second;
		if (name.rfind("0f", 0) == 0 || name.rfind("0d", 0) == 0) registers.push_back(stoull(name.substr(2), nullptr, 16));
		else registers.push_back(isdigit(name[0]) || name[0] == '-' ? stoll(name) : 0x4b4b4b4b4b4b4b4b);
		return entry->second;
	}

	Instruction parse(const std::string &line, Words words) {
		static const Operations operations;
		Instruction i = {Instruction::COMPUTE, slot("1"), true};
		if (words[0][0] == '@') i.wanted = words[0][1] != '!', i.guard = slot(split(words[0], "@!")[0]), words.erase(words.begin());
		const std::string name = words[0];
		const Words parts = split(name, ".");
		words.erase(words.begin());
		if (parts[0] == "ld" || parts[0] == "st") words = parseAccess(i, parts, line);
		else if (parts[0] == "atom" && parts[1] == "global") words = parseUpdate(i, operations.at(parts[2] + "." + parts[3]), parts[3], words);
		else if (parts[0] == "bra") i.kind = Instruction::JUMP;
		else if (name == "ret") i.kind = Instruction::RETURN;
		else if (name == "mov.b64" && words.size() == 3) i.kind = line.find('{') < line.find(',') ? Instruction::PART : Instruction::JOIN;
		else if (operations.count(name)) i.operation = operations.at(name);
		else throw std::invalid_argument("instructions.h lacks " + name);
		std::transform(words.begin(), words.end(), i.operands, [&](const std::string &word) { return slot(word); });
		return i;
	}

	// Returns the operands of a line such as `ld.global.v2.f32 {%f1, %f2}, [%rd3+8];`.
	static Words parseAccess(Instruction &i, const Words &parts, const std::string &line) {
		static const std::map<std::string, Space> spaces = {{"global", GLOBAL}, {"param", PARAM}, {"local", LOCAL}};
		i.kind = parts[0] == "ld" ? Instruction::LOAD : Instruction::STORE, i.space = spaces.at(parts[1]);
		i.elementSize = stoi(parts.back().substr(1)) / 8, i.isSigned = parts.back()[0] == 's';
		size_t open = line.find('['), close = line.find(']');
		Words operands = split(line.substr(open, close - open), "[+"), rest = split(line.substr(0, open) + line.substr(close), "\t,;{}]");
		operands.resize(2, "0");
		i.elements = parts[2][0] == 'v' ? stoi(parts[2].substr(1)) : 1;
		operands.insert(operands.end(), rest.end() - i.elements, rest.end());
		return operands;
	}

	// Returns the operands of a line such as `atom.global.min.u64 %rd1, [%rd2+8], %rd3;`, with the offset even if it has none.
	static Words parseUpdate(Instruction &i, Operation operation, const std::string &type, Words words) {
		i.kind = Instruction::UPDATE, i.operation = operation, i.elementSize = stoi(type.substr(1)) / 8;
		if (words.size() == 3) words.insert(words.begin() + 2, "0");
		return words;
	}

	static void update(const Instruction &i, Register *r) {
		static const int operands[] = {0, 1, 2};
		char *memory = reach(r[i.operands[1]] + r[i.operands[2]], i.elementSize, i.elementSize);
		Register values[] = {0, 0, r[i.operands[3]]};
		memcpy(&values[1], memory, i.elementSize);
		i.operation.apply(i.operation.function, values, operands);
		memcpy(memory, &values[0], i.elementSize), r[i.operands[0]] = values[1];
	}

	// A vector must be aligned to its whole size.
	char *locate(const Instruction &i, uint64_t address, char *params, char *local) const {
		size_t size = i.elements * i.elementSize;
		if (i.space == GLOBAL) return reach(address, size, size);
		uint64_t offset = address - i.space;
		if (offset >> 32 || offset + size > (i.space == PARAM ? paramSize : localSize)) throw CUDA_ERROR_ILLEGAL_ADDRESS;
		if (offset % size) throw CUDA_ERROR_MISALIGNED_ADDRESS;
		return (i.space == PARAM ? params : local) + offset;
	}

	static void transfer(const Instruction &i, Register *r, char *memory) {
		for (unsigned n = 0, spare = 64 - 8 * i.elementSize; n < i.elements; n++, memory += i.elementSize) {
			Register &element = r[i.operands[2 + n]];
			if (i.kind == Instruction::STORE) memcpy(memory, &element, i.elementSize);
			else element = 0, memcpy(&element, memory, i.elementSize);
			if (i.isSigned) element = (int64_t)(element << spare) >> spare;
		}
	}
};

// Returns the entry points of a module, by name.
inline std::map<std::string, Kernel> parse(const std::string &text) {
	std::map<std::string, Kernel> kernels;
	Kernel *kernel = nullptr;
	std::istringstream lines(text);
	for (std::string line; getline(lines, line);) {
		if (line.rfind(".visible .entry ", 0) == 0) kernel = &kernels[split(line, "(")[2]];
		else if (kernel) kernel->read(line);
	}
	return kernels;
}

} // namespace ptx
