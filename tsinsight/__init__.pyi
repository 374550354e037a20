# Written by scripts/write_stub.py.
# isort: skip_file
from tsinsight.audit.findings import check_data as check_data
from tsinsight.classification.centrality import CentralityClassifier as CentralityClassifier
from tsinsight.classification.hubness_aware import HubnessClassifier as HubnessClassifier
from tsinsight.classification.neighbors import NeighborsClassifier as NeighborsClassifier
from tsinsight.classification.parts import PartsClassifier as PartsClassifier
from tsinsight.clustering.hub_clustering import HubClustering as HubClustering
from tsinsight.data.checks import interpolate_missing as interpolate_missing
from tsinsight.deploy.export.header import export_c as export_c
from tsinsight.deploy.model_file import load_model as load_model
from tsinsight.deploy.model_file import save_model as save_model
from tsinsight.evaluation.budget_search import find_budget as find_budget
from tsinsight.evaluation.comparison import compare as compare
from tsinsight.evaluation.results import load_results as load_results
from tsinsight.evaluation.summary import summarize as summarize
from tsinsight.features.transformer import PartsTransformer as PartsTransformer
from tsinsight.io.datasets.download import fetch_dataset as fetch_dataset
from tsinsight.io.datasets.loading import load_dataset as load_dataset
from tsinsight.io.datasets.lookup import Dataset as Dataset
from tsinsight.io.reading import read_series as read_series
from tsinsight.io.writing import write_series as write_series
from tsinsight.labelling.spreading import spread_labels as spread_labels
from tsinsight.labelling.suggesting import suggest_labels as suggest_labels
from tsinsight.neighbors.functions import distance_matrix as distance_matrix
from tsinsight.neighbors.functions import dtw_matrix as dtw_matrix
from tsinsight.neighbors.functions import dtw_neighbors as dtw_neighbors
from tsinsight.neighbors.functions import nearest_neighbors as nearest_neighbors
from tsinsight.neighbors.hubness import hubness as hubness
from tsinsight.neighbors.measures.adtw import ADTW as ADTW
from tsinsight.neighbors.measures.dtw import DTW as DTW
from tsinsight.neighbors.measures.erp import ERP as ERP
from tsinsight.neighbors.measures.msm import MSM as MSM
from tsinsight.neighbors.measures.twe import TWE as TWE
from tsinsight.neighbors.measures.wdtw import WDTW as WDTW
from tsinsight.neighbors.parts_distance import PartsDistance as PartsDistance
from tsinsight.plotting.comparison import plot_critical_difference as plot_critical_difference
from tsinsight.plotting.explanation import plot_explanation as plot_explanation
from tsinsight.selection.base import Selector as Selector
from tsinsight.selection.budget import BudgetSelector as BudgetSelector
from tsinsight.selection.condensed import CondensedNN as CondensedNN
from tsinsight.selection.drop3 import Drop3 as Drop3
from tsinsight.selection.edited import EditedNN as EditedNN
from tsinsight.selection.fast_award import FastAward as FastAward
from tsinsight.selection.ib3 import Ib3 as Ib3
from tsinsight.selection.icf import Icf as Icf
from tsinsight.selection.insight import Insight as Insight
from tsinsight.selection.margin import MarginSelector as MarginSelector
from tsinsight.selection.medoids import MedoidSelector as MedoidSelector
from tsinsight.selection.naive_rank import NaiveRank as NaiveRank
from tsinsight.selection.refined import Refined as Refined
from tsinsight.selection.stratified import RandomSelector as RandomSelector
from tsinsight.streams.detector import Detector as Detector
from tsinsight.support.notes import FewPrototypesWarning as FewPrototypesWarning
from tsinsight.support.notes import TsinsightWarning as TsinsightWarning

__version__: str
__all__: list[str]
