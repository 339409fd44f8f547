#include <cohort/interop/advisor/command/binary.hpp>

#include <elf.h>
#include <llvm-c/Core.h>
#include <llvm-c/Object.h>

#include <cstring>
#include <stdexcept>

namespace cohort::detail::advisor {
namespace {

[[noreturn]] void throw_llvm_error(char* message) {
  const std::unique_ptr<char, void (*)(char*)> owner(message, LLVMDisposeMessage);
  throw std::runtime_error(message);
}

LLVMMemoryBufferRef read_file(const std::string& path) {
  LLVMMemoryBufferRef file = nullptr;
  char* error = nullptr;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path.c_str(), &file, &error))
    throw_llvm_error(error);
  return file;
}

std::span<const std::uint8_t> as_bytes(const char* start, std::size_t size) {
  return {reinterpret_cast<const std::uint8_t*>(start), size};
}

Architecture architecture_of(std::span<const std::uint8_t> file) {
  Elf64_Ehdr header{};
  if (file.size() >= sizeof(header)) std::memcpy(&header, file.data(), sizeof(header));
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64) {
    if (header.e_machine == EM_X86_64) return Architecture::x86_64;
    if (header.e_machine == EM_AARCH64) return Architecture::aarch64;
  }
  throw std::runtime_error("It holds no code for x86-64 or aarch64");
}

}  // namespace

Binary::Binary(const std::string& path)
    : path_(path),
      file_(read_file(path), LLVMDisposeMemoryBuffer),
      bytes_(as_bytes(LLVMGetBufferStart(file_.get()), LLVMGetBufferSize(file_.get()))),
      decoder_(architecture_of(bytes_)) {
  read_sections();
  read_names();
}

void Binary::read_sections() {
  char* error = nullptr;
  const std::unique_ptr<LLVMOpaqueBinary, void (*)(LLVMBinaryRef)> object(
      LLVMCreateBinary(file_.get(), nullptr, &error), LLVMDisposeBinary);
  if (!object) throw_llvm_error(error);
  const std::unique_ptr<LLVMOpaqueSectionIterator, void (*)(LLVMSectionIteratorRef)> section(
      LLVMObjectFileCopySectionIterator(object.get()), LLVMDisposeSectionIterator);
  if (!section) throw std::runtime_error("It has no table of sections");
  for (LLVMSectionIteratorRef each = section.get();
       !LLVMObjectFileIsSectionIteratorAtEnd(object.get(), each); LLVMMoveToNextSection(each)) {
    const char* const name = LLVMGetSectionName(each);
    const auto bytes = as_bytes(LLVMGetSectionContents(each), LLVMGetSectionSize(each));
    // A section that takes no room in the file, such as .bss, seems to start with the file.
    if (name != nullptr && bytes.data() > bytes_.data()) {
      sections_[name] = {LLVMGetSectionAddress(each), bytes};
    }
  }
}

template <class Entry>
std::span<const Entry> Binary::table(std::string_view section) const {
  const auto found = sections_.find(section);
  if (found == sections_.end()) return {};
  const auto bytes = found->second.bytes;
  return {reinterpret_cast<const Entry*>(bytes.data()), bytes.size() / sizeof(Entry)};
}

std::string_view Binary::string_at(std::string_view section, std::size_t offset) const {
  const std::span<const char> strings = table<char>(section);
  if (offset >= strings.size()) return {};
  return {&strings[offset], strnlen(&strings[offset], strings.size() - offset)};
}

/// LLVM's C interface does not list the dynamic symbols, which are all that a stripped file has.
void Binary::read_names() {
  for (const auto& [symbols, strings] : {std::pair{".dynsym", ".dynstr"}, {".symtab", ".strtab"}}) {
    for (const Elf64_Sym& symbol : table<Elf64_Sym>(symbols)) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      // Of the names for one function, the shortest is the usual one: exp, not expf64 or __exp.
      const std::string_view name = string_at(strings, symbol.st_name);
      std::string_view& known = functions_[symbol.st_value];
      if (known.empty() || name.size() < known.size()) known = name;
    }
  }
  const std::span<const Elf64_Sym> dynamic_symbols = table<Elf64_Sym>(".dynsym");
  for (const char* const relocations : {".rela.dyn", ".rela.plt"}) {
    for (const Elf64_Rela& relocation : table<Elf64_Rela>(relocations)) {
      const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
      if (symbol == 0 || symbol >= dynamic_symbols.size()) continue;
      imports_[relocation.r_offset] = string_at(".dynstr", dynamic_symbols[symbol].st_name);
    }
  }
}

std::optional<std::uint64_t> Binary::address_of(std::uint64_t offset) const {
  for (const auto& [name, section] : sections_) {
    const std::uint64_t within =
        offset - static_cast<std::uint64_t>(section.bytes.data() - bytes_.data());
    if (section.address != 0 && within < section.bytes.size()) return section.address + within;
  }
  return std::nullopt;
}

const Instruction* Binary::instruction_at(std::uint64_t address) {
  const auto [place, is_new] = instructions_.try_emplace(address);
  std::optional<Instruction>& instruction = place->second;
  if (is_new) {
    for (const auto& [name, section] : sections_) {
      const std::uint64_t within = address - section.address;
      if (section.address == 0 || within >= section.bytes.size()) continue;
      instruction = decoder_.decode(section.bytes.subspan(within), address);
    }
  }
  return instruction ? &*instruction : nullptr;
}

std::string_view Binary::function_at(std::uint64_t address) const {
  const auto found = functions_.find(address);
  return found == functions_.end() ? std::string_view() : found->second;
}

/// A stub does nothing but jump through a pointer, which the loader fills in.
std::optional<std::uint64_t> Binary::pointer_of_stub(std::uint64_t address) {
  constexpr int longest_stub = 6;
  std::uint64_t pointer = 0;
  for (int count = 0; count != longest_stub; ++count) {
    const Instruction* const instruction = instruction_at(address);
    if (instruction == nullptr) break;
    pointer += instruction->pointer.value_or(0);
    if (instruction->flow == Instruction::Flow::leave) return pointer;
    if (instruction->flow != Instruction::Flow::next) break;
    address = instruction->end();
  }
  return std::nullopt;
}

std::string_view Binary::callee_of(const Instruction& call) {
  if (call.flow != Instruction::Flow::call) return {};
  const auto pointer = call.target ? pointer_of_stub(*call.target) : call.pointer;
  if (const auto import = imports_.find(pointer.value_or(0)); import != imports_.end()) {
    return import->second;
  }
  return call.target ? function_at(*call.target) : std::string_view();
}

}  // namespace cohort::detail::advisor
