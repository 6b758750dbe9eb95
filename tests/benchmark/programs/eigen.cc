// Eigen: dense products and decompositions, small fixed-size geometry and a sparse solver.
#include <Eigen/Dense>
#include <Eigen/Sparse>
#include <cmath>
#include <vector>

#include "driver.h"

namespace {

template <typename Matrix>
Matrix RandomMatrix(int rows, int columns) {
  Matrix matrix(rows, columns);
  for (auto& element : matrix.reshaped()) element = static_cast<int>(Random() % 2001 - 1000) / 1e3f;
  return matrix;
}

void MixNumber(double value) { MixBytes(&value, sizeof value); }

void Dense() {
  for (int round = 0; round < 50; ++round) {
    const auto a = RandomMatrix<Eigen::MatrixXd>(250, 250);
    const auto b = RandomMatrix<Eigen::VectorXd>(250, 1);
    const Eigen::MatrixXd gram = a.transpose() * a + Eigen::MatrixXd::Identity(250, 250);
    MixNumber(a.partialPivLu().solve(b).sum());
    MixNumber(gram.llt().solve(b).norm());
    MixNumber(Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(gram.topLeftCorner(120, 120))
                  .eigenvalues()
                  .maxCoeff());
    const auto f = RandomMatrix<Eigen::MatrixXf>(320, 320);
    MixNumber(((f * f).array().abs() + 1).log().sum());
  }
}

void Geometry() {
  const auto points = RandomMatrix<Eigen::Matrix4Xf>(4, 2000);
  Eigen::Quaternionf turn = Eigen::Quaternionf::Identity();
  for (int round = 0; round < 80000; ++round) {
    const Eigen::Vector3f axis = points.col(round % 2000).head<3>().normalized();
    turn = (turn * Eigen::Quaternionf(Eigen::AngleAxisf(0.1f, axis))).normalized();
    const Eigen::Matrix4f inverse = (Eigen::Translation3f(axis) * turn).matrix().inverse();
    Eigen::Vector4f sum = Eigen::Vector4f::Zero();
    for (const auto& point : points.colwise()) sum += (inverse * point).cwiseAbs();
    MixNumber(sum.sum());
  }
}

void Sparse() {
  constexpr int kSide = 330;
  constexpr int kSize = kSide * kSide;
  std::vector<Eigen::Triplet<double>> entries;
  for (int i = 0; i < kSize; ++i) {
    entries.emplace_back(i, i, 4.001);
    for (const int j : {i - 1, i + 1, i - kSide, i + kSide}) {
      if (j >= 0 && j < kSize) entries.emplace_back(i, j, -1);
    }
  }
  Eigen::SparseMatrix<double> laplacian(kSize, kSize);
  laplacian.setFromTriplets(entries.begin(), entries.end());
  const Eigen::ConjugateGradient<Eigen::SparseMatrix<double>> solver(laplacian);
  const Eigen::VectorXd solution = solver.solve(RandomMatrix<Eigen::VectorXd>(kSize, 1));
  MixNumber(solution.norm());
}

}  // namespace

int main() {
  Dense();
  Report("dense");
  Geometry();
  Report("geometry");
  Sparse();
  Report("sparse");
}
